package io.clserve.formats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.model.DType;
import io.clserve.model.ElementType;
import io.clserve.model.Problem;
import io.clserve.model.Shape;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** Fits a value to the type of a buffer or of a by-value parameter, or says why it does not fit. */
public final class Fitting {
  private final String name;
  private final Value value;
  private final ElementType element;

  public Fitting(String name, Value value, ElementType element) {
    this.name = name;
    this.value = value;
    this.element = element;
  }

  /** As the contents of a buffer. */
  public Fitted buffer(Consumer<String> warnings) {
    value.requireSettingsAmong(name, "a buffer");
    Fitted fitted = fit(warnings);
    Layout layout = fitted.layout();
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
    return fitted;
  }

  /** As exactly one element. */
  public byte[] single(Consumer<String> warnings) throws InterruptedException {
    String expected =
        element.dtype() == null
            ? element.name() + " (" + element.bytes() + " bytes) by value"
            : element.width() == 1
                ? "one " + element.name()
                : "a %s (an array of %d numbers)".formatted(element.name(), element.width());
    value.requireSettingsAmong(name, expected);
    Content content = value.content();
    if (content == null || value.length() != null || value.bytes() != null) {
      throw Problem.argument(
          name,
          "expects %s but got %s. Send the value itself."
              .formatted(
                  expected,
                  value.isNull() ? "null, which is no number" : "a description of a buffer"));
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
    Fitted fitted = fit(warnings);
    if (fitted.layout().bytes() != element.bytes()) {
      throw Problem.argument(
          name,
          "expects %s but got data of shape %s (%d bytes)."
              .formatted(expected, fitted.layout().shape(), fitted.layout().bytes()));
    }
    var bytes = new byte[(int) element.bytes()];
    fitted.writeTo(MemorySegment.ofArray(bytes), warnings);
    return bytes;
  }

  private Fitted fit(Consumer<String> warnings) {
    Content content = value.content();
    if (content == null) {
      return new Fitted(name, zeros(), null, null);
    }
    if (content instanceof Content.Raw raw && value.dtype() == null) {
      return untyped(raw);
    }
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
    if (typed instanceof Content.Picture && element.width() > 1) {
      return pixels(typed, own, dtype, requireNonNull(stated));
    }
    Shape shape = requireNonNullElse(value.shape(), own);
    Layout layout = shaped(dtype, shape, warnings);
    if (content instanceof Content.Raw && layout.padded() && own.count() == shape.count() / 3 * 4) {
      return new Fitted(name, layout, typed, stated);
    }
    requireCount(name, own, shape);
    var fitted = new Fitted(name, layout, typed, stated);
    return layout.padded() ? fitted.withFourth(0) : fitted;
  }

  private Fitted pixels(Content picture, Shape own, DType dtype, DType stated) {
    if (value.shape() != null) {
      requireCount(name, own, value.shape());
    }
    if (own.last() == 3 && element.width() == 4) {
      return new Fitted(name, new Layout(dtype, own.withLast(4), false), picture, stated)
          .withFourth(opaque(name, stated, dtype));
    }
    if (own.last() != element.width()) {
      throw Problem.argument(
          name,
          "is a buffer of %s, but each pixel of the picture has %d channel(s). Save the picture with %d, or change the kernel's type."
              .formatted(element.name(), own.last(), element.width()));
    }
    var fitted = new Fitted(name, new Layout(dtype, own, element.width() == 3), picture, stated);
    return element.width() == 3 ? fitted.withFourth(0) : fitted;
  }

  /** Checks data that came as structs of this size. With 0, it did not. */
  public static void requireItems(String name, ElementType element, long itemBytes) {
    if (itemBytes > 0
        && element.bytes() > 0
        && (element.dtype() != null || itemBytes != element.bytes())) {
      throw Problem.argument(
          name,
          element.dtype() != null
              ? "expects %s but got a structured array. Send a plain array."
                  .formatted(element.name())
              : "is of type %s, which is %d bytes on the device, but the file's items are %d bytes. Add the padding, as NumPy's align=True does."
                  .formatted(element.name(), element.bytes(), itemBytes));
    }
  }

  private Fitted untyped(Content.Raw raw) {
    requireItems(name, element, raw.itemBytes());
    Layout layout = ofBytes(raw.bytes().byteSize());
    return new Fitted(
        name, layout, Content.Typed.plain(raw.bytes(), layout.dtype(), layout.shape()), null);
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
  static Content typed(String name, Value value, Content content) {
    DType dtype = value.dtype();
    if (content instanceof Content.Numbers numbers && numbers.fault() != null) {
      throw Problem.argument(name, numbers.fault());
    }
    if (content instanceof Content.Raw(MemorySegment bytes, _) && dtype != null) {
      requireWholeElements(name, ElementType.of(dtype, 1), bytes.byteSize());
      return Content.Typed.plain(bytes, dtype, Shape.of(bytes.byteSize() / dtype.bytes()));
    }
    DType own = Value.of(content).statedType();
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
