package io.clserve.server.formats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Scalars;
import io.clserve.shared.model.Shape;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Fits a value to the type of a buffer or of a by-value parameter, or says why it does not fit. */
public final class TypeMatcher {
  /** Far more than any device takes, and little enough for the heap. */
  private static final int MAX_BY_VALUE_BYTES = 1 << 20;

  private final String name;
  private final ArgumentValue value;
  private final ElementType element;

  public TypeMatcher(String name, ArgumentValue value, ElementType element) {
    this.name = name;
    this.value = value;
    // 16-bit floats keep their type in a ushort, and so their bits.
    DType dtype = element.dtype();
    DType stated = value.statedType();
    this.element =
        dtype != null && dtype.holdsBitsOf(stated)
            ? new ElementType(element.name(), stated, element.width(), element.bytes(), List.of())
            : element;
  }

  /** As the contents of a buffer. */
  public Conversion buffer(Consumer<String> warnings) {
    value.requireSettingsAmong(name, "a buffer");
    Conversion conversion = fit(warnings);
    Layout layout = conversion.layout();
    if (layout.shape().rank() == 0) {
      throw Problem.argument(
          name,
          "expects a buffer of %s but got a single number. Send an array, or {\"length\": n} for zeros."
              .formatted(element.name()));
    }
    long unit = element.bytes() > 0 ? element.bytes() : layout.dtype().bytes();
    Long length = value.length();
    Long bytes = value.bytes();
    if ((length != null && length != layout.bytes() / unit)
        || (bytes != null && bytes != layout.bytes())) {
      throw Problem.argument(
          name,
          "has %d elements of %s (%d bytes), which its 'length' or 'bytes' contradicts."
              .formatted(layout.bytes() / unit, element.name(), layout.bytes()));
    }
    return conversion;
  }

  /** As exactly one element. */
  public byte[] single(Consumer<String> warnings) throws InterruptedException {
    String expected =
        element.dtype() == null
            ? element.name() + " (" + element.bytes() + " bytes) by value"
            : element.width() == 1
                ? "one " + element.name()
                : "a %s (an array of %d numbers)".formatted(element.name(), element.width());
    if (!element.isStruct()) {
      value.requireSettingsAmong(name, expected);
    }
    Content content = value.content();
    if (content == null
        || value.length() != null
        || value.bytes() != null
        || !value.settings().isEmpty()) {
      throw Problem.argument(
          name,
          "expects %s but got %s. Send the value itself%s."
              .formatted(
                  expected,
                  value.isNull() ? "null, which is no number" : "a description of a buffer",
                  element.isStruct()
                      ? ", as {\"data\": {...}} if its members are named as a value's fields are"
                      : ""));
    }
    if (content instanceof Content.Raw raw
        && value.dtype() == null
        && raw.bytes().byteSize() != element.bytes()) {
      throw Problem.argument(
          name,
          "expects %s, which is %d bytes on the device, but got %d bytes."
              .formatted(expected, element.bytes(), raw.bytes().byteSize()));
    }
    if (content instanceof Content.Numbers(_, Shape shape, String fault)
        && fault == null
        && element.dtype() != null
        && shape.count() != element.width()) {
      throw Problem.argument(
          name,
          "expects %s but got %s."
              .formatted(
                  expected,
                  shape.rank() == 0 ? "a single number" : "an array of " + shape.count()));
    }
    Conversion conversion = fit(warnings);
    if (conversion.layout().bytes() != element.bytes()) {
      throw Problem.argument(
          name,
          "expects %s but got data of shape %s (%d bytes)."
              .formatted(expected, conversion.layout().shape(), conversion.layout().bytes()));
    }
    if (element.bytes() > MAX_BY_VALUE_BYTES) {
      throw Problem.argument(
          name,
          "expects %s, which is over the limit of %d bytes. Pass it in a buffer."
              .formatted(expected, MAX_BY_VALUE_BYTES));
    }
    var bytes = new byte[(int) element.bytes()];
    conversion.writeTo(MemorySegment.ofArray(bytes), warnings);
    return bytes;
  }

  private Conversion fit(Consumer<String> warnings) {
    Content content = value.content();
    if (content == null) {
      Layout zeros = zeros();
      StructCheck.checkOutput(name, element, zeros.dtype(), warnings);
      return new Conversion(name, zeros, null, null);
    }
    if (content instanceof Content.Raw raw && value.dtype() == null) {
      return untyped(raw, warnings);
    }
    if (element.isStruct()) {
      return new StructMatcher(name, value, element, warnings).fit(content);
    }
    value.requireNoStructs(name);
    DType stated = value.statedType();
    DType dtype = element.dtype() != null ? element.dtype() : stated;
    if (dtype == null) {
      throw Problem.argument(
          name,
          "is of type %s, so bare numbers cannot say what its bytes are. Send {\"base64\": ...}, a file, or data with a 'dtype'."
              .formatted(element.name()));
    }
    Content typed = typed(name, value, content);
    Shape own = shapeOf(typed);
    if (typed instanceof Content.Picture picture && element.width() > 1) {
      return pixels(name, value, picture, element);
    }
    Shape shape = requireNonNullElse(value.shape(), own);
    Layout layout = shaped(dtype, shape, warnings);
    if (content instanceof Content.Raw && layout.padded() && own.count() == shape.count() / 3 * 4) {
      return new Conversion(name, layout, typed, stated);
    }
    requireCount(name, own, shape);
    var conversion = new Conversion(name, layout, typed, stated);
    return layout.padded() ? conversion.withFourth(0) : conversion;
  }

  /** Fits each pixel to one element of several scalars. Grey becomes colour, and alpha is added. */
  static Conversion pixels(
      String name, ArgumentValue value, Content.Picture stored, ElementType pixel) {
    DType dtype = requireNonNull(pixel.dtype());
    Content.Picture picture = pixel.width() > 2 ? stored.inColour() : stored;
    Shape shape = picture.shape().withLast(pixel.width());
    if (value.shape() != null && !value.shape().equals(shape)) {
      requireCount(name, stored.shape(), value.shape());
    }
    if (picture.dtype().bytes() > dtype.bytes() && picture.shape().last() < pixel.width()) {
      throw Problem.argument(
          name,
          "is a picture of 16 bits a channel, which %s cannot hold. Save it with 8 bits, or change the kernel's type."
              .formatted(pixel.name()));
    }
    boolean gainsAlpha = picture.shape().last() == 3 && pixel.width() == 4;
    if (!gainsAlpha && picture.shape().last() != pixel.width()) {
      throw Problem.argument(
          name,
          "is a buffer of %s, but each pixel of the picture has %d channel(s). Save the picture with %d, or change the kernel's type."
              .formatted(pixel.name(), stored.shape().last(), pixel.width()));
    }
    boolean padded = pixel.bytes() > (long) pixel.width() * dtype.bytes();
    var conversion =
        new Conversion(name, new Layout(dtype, shape, padded), picture, picture.dtype());
    return gainsAlpha
        ? conversion.withFourth(opaque(name, picture.dtype(), dtype))
        : padded ? conversion.withFourth(0) : conversion;
  }

  /** A picture that EXIF turns has as many values as its stored shape, but in other rows. */
  private static void requireUpright(String name, Shape own, @Nullable Shape stated) {
    if (stated != null
        && stated.rank() >= 2
        && stated.axis(0) != own.axis(0)
        && stated.axis(0) == own.axis(1)
        && stated.axis(1) == own.axis(0)) {
      throw Problem.argument(
          name,
          "is a picture of shape %s, height first and after any EXIF orientation, but states the shape %s. Leave 'shape' out."
              .formatted(own, stated));
    }
  }

  private Conversion untyped(Content.Raw raw, Consumer<String> warnings) {
    Items items = raw.items();
    StructCheck check = items == null ? null : StructCheck.ofItems(name, element, items, warnings);
    Layout layout = ofBytes(raw.bytes().byteSize());
    if (items != null
        && items.shape().rank() > 0
        && element.dtype() != null
        && element.width() == 1
        && value.shape() == null) {
      layout = new Layout(layout.dtype(), items.shape(), false);
    }
    var conversion =
        new Conversion(
            name, layout, Content.Typed.plain(raw.bytes(), layout.dtype(), layout.shape()), null);
    return check == null ? conversion : conversion.checkedBy(check);
  }

  private Layout zeros() {
    Shape shape = value.shape();
    Long length = value.length();
    DType dtype = element.dtype() != null ? element.dtype() : value.dtype();
    if (value.bytes() != null) {
      return ofBytes(value.bytes());
    }
    if (shape != null && dtype != null) {
      return shaped(dtype, shape, _ -> {});
    }
    long unit = element.bytes() > 0 ? element.bytes() : dtype == null ? 0 : dtype.bytes();
    if (length != null && unit > 0) {
      return ofBytes(Shape.of(length, unit).count());
    }
    throw Problem.argument(
        name,
        length == null && shape == null
            ? "expects a buffer of %s but has no data and no size. Send an array, or {\"length\": n} for zeros."
                .formatted(element.name())
            : "is of type %s, so its size does not follow from that. Give {\"bytes\": n}, or add a 'dtype'."
                .formatted(element.name()));
  }

  private Layout ofBytes(long bytes) {
    requireWholeElements(name, element, bytes);
    Layout layout = Layout.ofBytes(element, bytes);
    DType stated = value.dtype();
    if (element.dtype() == null && stated != null) {
      requireWholeElements(name, ElementType.of(stated, 1), bytes);
      layout = Layout.ofBytes(ElementType.of(stated, 1), bytes);
    }
    Shape shape = value.shape();
    Layout reshaped = shape == null ? layout : shaped(layout.dtype(), shape, _ -> {});
    if (reshaped.bytes() != bytes) {
      throw Problem.argument(
          name,
          "has %d bytes, but its shape %s of %s needs %d."
              .formatted(bytes, shape, layout.dtype(), reshaped.bytes()));
    }
    return reshaped;
  }

  private Layout shaped(DType dtype, Shape shape, Consumer<String> warnings) {
    int width = element.width();
    boolean paddedAlready = width == 3 && shape.rank() > 1 && shape.last() == 4;
    if (shape.rank() > 0 && !paddedAlready) {
      if (shape.count() % width != 0) {
        throw Problem.argument(
            name,
            "has %d values, in the shape %s, which do not make whole %s vectors of %d."
                .formatted(shape.count(), shape, element.name(), width));
      }
      if (shape.rank() > 1 && shape.last() % width != 0) {
        warnings.accept(
            "Argument '%s' has rows of %d values, but a %s takes %d, so vectors run across rows."
                .formatted(name, shape.last(), element.name(), width));
      }
    }
    var layout = new Layout(dtype, shape, width == 3 && !paddedAlready);
    if (element.dtype() == null) {
      requireWholeElements(name, element, layout.bytes());
    }
    return layout;
  }

  public static void requireWholeElements(String name, ElementType element, long bytes) {
    if (element.bytes() > 0 && bytes % element.bytes() != 0) {
      throw Problem.argument(
          name,
          "has %d bytes, which is not a whole number of %s: each is %d bytes on the device, padding included."
              .formatted(bytes, element.name(), element.bytes()));
    }
  }

  /** The content, checked, and with the value's dtype applied if it is raw. */
  static Content typed(String name, ArgumentValue value, Content content) {
    value.requireNoStructs(name);
    DType dtype = value.dtype();
    if (content instanceof Content.Numbers numbers && numbers.fault() != null) {
      throw Problem.argument(name, numbers.fault());
    }
    if (content instanceof Content.Raw(Binary bytes, Items items) && dtype != null) {
      requireWholeElements(name, ElementType.of(dtype, 1), bytes.byteSize());
      boolean anItemEach =
          items != null && items.type().bytes() == dtype.bytes() && items.shape().rank() > 0;
      return Content.Typed.plain(
          bytes, dtype, anItemEach ? items.shape() : Shape.of(bytes.byteSize() / dtype.bytes()));
    }
    if (content instanceof Content.Picture picture) {
      requireUpright(name, picture.shape(), value.shape());
    }
    if (content instanceof Content.Typed bits && dtype != null && bits.dtype().holdsBitsOf(dtype)) {
      return new Content.Typed(
          bits.bytes(), dtype, bits.shape(), bits.bigEndian(), bits.columnAxes(), false);
    }
    DType own = ArgumentValue.of(content).statedType();
    if (own != null && dtype != null && own != dtype) {
      throw Problem.argument(
          name,
          "has the dtype %s, but its file holds %s. Leave 'dtype' out.".formatted(dtype, own));
    }
    return content;
  }

  static Shape shapeOf(Content content) {
    return switch (content) {
      case Content.Numbers numbers -> numbers.shape();
      case Content.Typed typed -> typed.shape();
      case Content.Picture picture -> picture.shape();
      case Content.Structs structs -> structs.shape();
      case Content.Raw raw -> Shape.of(raw.bytes().byteSize());
    };
  }

  static void requireCount(String name, Shape own, Shape stated) {
    if (own.count() != stated.count()) {
      throw Problem.argument(
          name,
          "has %d values, but its shape %s needs %d."
              .formatted(own.count(), stated, stated.count()));
    }
  }

  /** The alpha of an opaque pixel whose colours are of one type, as another type holds it. */
  static long opaque(String name, DType colours, DType to) {
    try {
      return colours.isFloat() ? Scalars.fromLong(1, to) : Scalars.fromUnsigned(colours.max(), to);
    } catch (Scalars.DoesNotFit e) {
      throw Problem.argument(
          name,
          "needs an opaque alpha of %s, which %s cannot hold. Send four channels."
              .formatted(e.getMessage(), to));
    }
  }
}
