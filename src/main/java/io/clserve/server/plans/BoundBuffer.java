package io.clserve.server.plans;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Content;
import io.clserve.server.formats.Conversion;
import io.clserve.server.formats.ImageMatcher;
import io.clserve.server.formats.Items;
import io.clserve.server.formats.Layout;
import io.clserve.server.formats.StructCheck;
import io.clserve.server.formats.TypeMatcher;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.model.ImageKind;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A buffer or image of one execution. Its type comes from the first parameter that it is bound to.
 */
public final class BoundBuffer {
  public final String name;
  public final int index;
  final ArgumentValue value;
  public final @Nullable ResidentBuffer resident;
  private final Set<ArgumentValue> references = new HashSet<>();
  private @Nullable Conversion conversion;
  private @Nullable ElementType fittedTo;
  private @Nullable Layout layout;
  private @Nullable ImageFormat image;
  private boolean untyped;
  private @Nullable DType firstReadAs;
  private boolean alwaysThreeWide = true;
  public boolean written;

  /** A {@code constant} parameter that takes all of it, if there is one. */
  @Nullable String constantParameter;

  /** The resident buffer of which it starts as a copy, in place of an upload. */
  private @Nullable ResidentBuffer origin;

  /** Those that its name can come to stand for by swaps, with itself. */
  public List<BoundBuffer> swapGroup = List.of(this);

  BoundBuffer(String name, int index, ArgumentValue value, @Nullable ResidentBuffer resident) {
    this.name = name;
    this.index = index;
    this.value = value;
    this.resident = resident;
    this.layout = resident == null ? null : resident.layout();
    this.untyped = resident == null ? value.isUntyped() : layout == null;
  }

  /** For another run of its plan. */
  public BoundBuffer copy() {
    return copy(resident, conversion);
  }

  private BoundBuffer copy(@Nullable ResidentBuffer held, @Nullable Conversion data) {
    var copy = new BoundBuffer(name, index, value, held);
    copy.references.addAll(references);
    copy.conversion = data;
    copy.fittedTo = fittedTo;
    copy.layout = layout;
    copy.image = image;
    copy.untyped = untyped;
    copy.firstReadAs = firstReadAs;
    copy.alwaysThreeWide = alwaysThreeWide;
    copy.written = written;
    return copy;
  }

  /** A copy of one that was planned with an outline of this data. */
  public BoundBuffer withData(Content data) {
    return copy(null, requireNonNull(conversion).withData(data));
  }

  /** A copy that is a resident buffer with the same data. Nothing may write it. */
  public BoundBuffer readingFrom(ResidentBuffer same) {
    return copy(same, null);
  }

  /** A copy that gets its data from a resident buffer, which stays as it is. */
  public BoundBuffer startingFrom(ResidentBuffer same) {
    BoundBuffer copy = copy(null, null);
    copy.origin = same;
    return copy;
  }

  public @Nullable ResidentBuffer origin() {
    return origin;
  }

  /** Notes a value that names it, and may say what it holds. */
  BoundBuffer referredToBy(ArgumentValue reference) {
    references.add(reference);
    return this;
  }

  void bindBuffer(
      String argument, ElementType element, boolean declared, Consumer<String> warnings) {
    fit(argument, element, declared, warnings);
    references.forEach(reference -> requireAsStated(argument, element, reference));
  }

  private void requireAsStated(String argument, ElementType element, ArgumentValue reference) {
    DType dtype = reference.dtype();
    if (dtype != null) {
      requireType(argument, element, dtype);
    }
    Shape shape = reference.shape();
    int scalarBytes = requireNonNullElse(dtype, layout().dtype()).bytes();
    if ((dtype != null && !untyped && dtype != layout().dtype())
        || (shape != null
            && shape.count() != layout().shape().count()
            && shape.count() * scalarBytes != bytes())
        || (reference.length() != null
            && reference.length() != bytes() / Math.max(1, element.bytes()))
        || (reference.bytes() != null && reference.bytes() != bytes())) {
      throw Problem.argument(
          argument,
          "states a type or size that %s does not have: it holds %d bytes, as %s of shape %s. A buffer is passed unconverted: give 'buffer' alone for all of it, or add 'offset' for a view."
              .formatted(Problem.quote(name), bytes(), layout().dtype(), layout().shape()));
    }
  }

  private void fit(
      String argument, ElementType element, boolean declared, Consumer<String> warnings) {
    if (image != null) {
      throw Problem.argument(
          argument,
          "expects a buffer, but %s is bound as an image elsewhere."
              .formatted(Problem.quote(name)));
    }
    alwaysThreeWide &= element.width() == 3;
    firstReadAs = firstReadAs == null ? element.dtype() : firstReadAs;
    if (resident == null && conversion == null) {
      conversion = new TypeMatcher(name, value, element).buffer(warnings);
      layout = conversion.layout();
      untyped |=
          element.dtype() == null && value.statedType() == null && layout.dtype() == DType.UINT8;
      fittedTo = element;
      if (declared && value.content() == null && value.dtype() != null) {
        requireType(argument, element, value.dtype());
      }
      return;
    }
    Layout held = layout;
    if (held != null && !untyped && element.dtype() != null) {
      requireType(argument, element, held.dtype());
      if (element.width() == 3
          ? !held.holdsPaddedVectors()
          : held.padded() && element.width() != 4) {
        throw Problem.argument(
            argument,
            element.width() == 3
                ? "expects %s, which takes four slots each, but %s has the shape %s. Give it a last axis of 4."
                    .formatted(element.name(), Problem.quote(name), held.shape())
                : "expects %s, but %s holds three-wide vectors with their padding."
                    .formatted(element.name(), Problem.quote(name)));
      }
    }
    checkStructs(argument, element, warnings);
    TypeMatcher.requireWholeElements(argument, element, bytes());
    if (held == null) {
      layout = Layout.ofBytes(element, bytes());
    }
  }

  private void checkStructs(String argument, ElementType element, Consumer<String> warnings) {
    Items items = items();
    if (element.equals(fittedTo)) {
      return;
    }
    if (items != null) {
      StructCheck.ofItems(argument, element, items, warnings).warnOfUnseenValues(warnings);
    } else if (!untyped && element.isStruct()) {
      StructCheck.ofNumbers(argument, element, layout(), warnings).warnOfUnseenValues(warnings);
    }
  }

  /** Rows that the signature spells out take only data of their own type. */
  void holdsRowsOf(String argument, DType dtype) {
    if (!untyped) {
      requireType(
          argument,
          ElementType.of(dtype, 1),
          requireNonNullElse(value.statedType(), layout().dtype()));
    }
  }

  private void requireType(String argument, ElementType element, DType held) {
    DType wanted = element.dtype();
    if (wanted != null && wanted != held && !wanted.holdsBitsOf(held)) {
      throw Problem.argument(
          argument,
          "expects a buffer of %s (%s), but %s holds %s. Its bytes are never read as another type; change its dtype or the kernel."
              .formatted(element.name(), element.dtype(), Problem.quote(name), held));
    }
  }

  ImageFormat bindImage(String argument, ImageKind kind, Consumer<String> warnings) {
    if (resident == null && conversion == null) {
      ImageMatcher.Image fit = ImageMatcher.fit(name, value, kind, warnings);
      image = fit.format();
      conversion = fit.pixels();
      layout = conversion.layout();
    }
    if (image == null || image.kind() != kind) {
      throw Problem.argument(
          argument,
          "expects an %s, but %s is %s."
              .formatted(
                  kind, Problem.quote(name), image == null ? "a buffer" : "an " + image.kind()));
    }
    return image;
  }

  /** Gives a buffer that no kernel takes the type that it states. */
  void settle(Consumer<String> warnings) {
    if (layout == null) {
      value.requireNoStructs(name);
      DType stated = value.statedType();
      if (stated == null && !untyped) {
        throw Problem.argument(
            name,
            "is bound to no kernel's parameter, so its type is not known. Use it in a step, give it"
                + " a 'dtype', or remove it.");
      }
      bindBuffer(
          name,
          stated == null || resident != null
              ? ElementType.named("void")
              : ElementType.of(stated, 1),
          true,
          warnings);
    }
  }

  public long bytes() {
    return resident != null ? resident.bytes() : layout().bytes();
  }

  /** The size of the largest that its name can end on. */
  public long maxBytes() {
    long most = 0;
    for (BoundBuffer each : swapGroup) {
      most = Math.max(most, each.bytes());
    }
    return most;
  }

  boolean hasLayout() {
    return layout != null;
  }

  public Layout layout() {
    return requireNonNull(layout);
  }

  public Layout layoutWithoutPadding() {
    Layout held = layout();
    return alwaysThreeWide
            && firstReadAs == held.dtype()
            && !held.padded()
            && held.holdsPaddedVectors()
        ? new Layout(held.dtype(), held.shape().withLast(3), true)
        : held;
  }

  /** Whether its layout is only a way to show bytes that have no type. */
  public boolean isPlainBytes() {
    return untyped && layout().dtype() == DType.UINT8;
  }

  /** The type of its scalars, unless nothing says what its bytes are. */
  public @Nullable DType scalarType() {
    if (!isPlainBytes()) {
      return layout().dtype();
    }
    DType dtype = firstReadAs;
    for (ArgumentValue reference : references) {
      dtype = dtype == null ? reference.dtype() : dtype;
    }
    if (dtype != null) {
      TypeMatcher.requireWholeElements(name, ElementType.of(dtype, 1), bytes());
    }
    return dtype;
  }

  /** What its data's file said of its items, if they are not plain numbers. */
  public @Nullable Items items() {
    return resident != null ? resident.items() : value.items();
  }

  /** Its data, or null if it is resident. */
  public @Nullable Conversion conversion() {
    return conversion;
  }

  public @Nullable ImageFormat image() {
    return image;
  }
}
