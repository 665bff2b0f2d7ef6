package io.clserve.server.formats;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Fits what has a meaning beyond its bytes to a struct: fields, numbers and pictures. */
final class StructMatcher {
  private static final Pattern IMAGINARY = Pattern.compile("(?i)i|im|imag|imaginary");
  private static final Pattern BLUE = Pattern.compile("(?i)b|blue");

  private final String name;
  private final ArgumentValue value;
  private final ElementType struct;
  private final Consumer<String> warnings;
  private final @Nullable DType denseType;
  private final long scalars;

  StructMatcher(String name, ArgumentValue value, ElementType struct, Consumer<String> warnings) {
    this.name = name;
    this.value = value;
    this.struct = struct;
    this.warnings = warnings;
    this.denseType = StructScalar.denseType(struct);
    this.scalars = StructScalar.count(struct);
  }

  Conversion fit(Content content) {
    if (content instanceof Content.Structs structs) {
      return fields(structs);
    }
    Content typed = TypeMatcher.typed(name, value, content);
    if (typed instanceof Content.Picture picture
        && denseType != null
        && scalars > 1
        && scalars <= 4) {
      return pixels(picture, denseType);
    }
    Shape own = TypeMatcher.shapeOf(typed);
    Shape shape = requireNonNullElse(value.shape(), own);
    TypeMatcher.requireCount(name, own, shape);
    DType dtype = typeOnDevice(shape);
    var layout = new Layout(dtype, shape, false);
    TypeMatcher.requireWholeElements(name, struct, layout.bytes());
    if (dtype == DType.UINT8 && typed instanceof Content.Picture) {
      StructRows.check(name, struct, layout, warnings);
    }
    if (typed instanceof Content.Typed data && data.complex() && startsWith(IMAGINARY)) {
      warn(
          "is complex, with each real part first, but %s starts with the imaginary one."
              .formatted(struct.name()));
    }
    return new Conversion(name, layout, typed, value.statedType())
        .checkedBy(StructCheck.ofNumbers(name, struct, layout, warnings));
  }

  private Conversion fields(Content.Structs structs) {
    if (structs.fault() != null) {
      throw Problem.argument(name, structs.fault());
    }
    if (struct.members().isEmpty()) {
      throw Problem.argument(
          name,
          "is of type %s, whose members could not be learned from the source, so it cannot be given by its fields. Send its bytes as {\"base64\": ...}."
              .formatted(struct.name()));
    }
    if (struct.isArray()) {
      throw structs.misplaced(name);
    }
    if (value.dtype() != null || value.shape() != null) {
      throw Problem.argument(name, "is given by its fields, so it takes no 'dtype' or 'shape'.");
    }
    Shape shape = structs.shape();
    long bytes = Shape.of(shape.count(), struct.bytes()).count();
    Layout layout =
        denseType == null
            ? Layout.ofBytes(struct, bytes)
            : new Layout(denseType, shape.append(scalars), false);
    return Conversion.ofStructs(name, layout, structs, struct);
  }

  /** A struct of up to four equal scalars is a pixel, as a vector is, but is never padded. */
  private Conversion pixels(Content.Picture picture, DType dtype) {
    if (scalars > 2 && picture.shape().last() > 2 && startsWith(BLUE)) {
      warn(
          "is a picture, whose channels lie as RGBA, but %s starts with blue."
              .formatted(struct.name()));
    }
    return TypeMatcher.pixels(
        name,
        value,
        picture,
        new ElementType(struct.name(), dtype, (int) scalars, struct.bytes(), List.of()));
  }

  /**
   * Numbers are converted only where they plainly stand for the members' values, not their bits.
   */
  private DType typeOnDevice(Shape shape) {
    DType stated = value.statedType();
    if (stated == null) {
      if (denseType == null && shape.count() > 0) {
        throw Problem.argument(
            name,
            "is of type %s, so bare numbers cannot say what its bytes are. Send %s{\"base64\": ...}, a file, or data with a 'dtype'."
                .formatted(
                    struct.name(),
                    struct.members().isEmpty() || struct.isArray()
                        ? ""
                        : "an object with each struct's fields, "));
      }
      return requireNonNullElse(denseType, DType.UINT8);
    }
    DType common = StructScalar.commonType(struct);
    if (common == null || common.holdsBitsOf(stated) || mayBeBits(stated, common)) {
      return stated;
    }
    boolean oneForEachMember =
        denseType != null
            && (value.content() instanceof Content.Picture
                || (shape.rank() > 0 && shape.last() == scalars)
                || (scalars == 1 && stated != DType.UINT8));
    return oneForEachMember || (stated.isFloat() && common.isFloat()) ? common : stated;
  }

  /** An integer as wide as a member may be its bits, and an unsigned one a whole struct's. */
  private boolean mayBeBits(DType stated, DType member) {
    return !stated.isFloat()
        && !(value.content() instanceof Content.Picture)
        && (stated.bytes() == member.bytes()
            || (stated.bytes() == struct.bytes() && !stated.isSignedInteger()));
  }

  private boolean startsWith(Pattern member) {
    return struct.members().size() > 1
        && member.matcher(struct.members().getFirst().name()).matches();
  }

  private void warn(String complaint) {
    warnings.accept("Argument " + Problem.quote(name) + " " + complaint);
  }
}
