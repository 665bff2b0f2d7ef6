package io.clserve.server.formats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Scalars;
import io.clserve.shared.model.Shape;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A value that has been found to fit a type, and can be written as the device must hold it. */
public final class Conversion {

  private final String name;
  private final Layout layout;
  private final @Nullable Content content;
  private final @Nullable DType stated;
  private OptionalLong fourth = OptionalLong.empty();
  private @Nullable ElementType struct;
  private @Nullable StructCheck check;

  /** Without content, it is zeros. */
  Conversion(String name, Layout layout, @Nullable Content content, @Nullable DType stated) {
    this.name = name;
    this.layout = layout;
    this.content = content;
    this.stated = stated;
  }

  static Conversion ofStructs(
      String name, Layout layout, Content.Structs content, ElementType struct) {
    var conversion = new Conversion(name, layout, content, null);
    conversion.struct = struct;
    return conversion;
  }

  /** Has a fourth value written after every three of the content's. */
  Conversion withFourth(long bits) {
    fourth = OptionalLong.of(bits);
    return this;
  }

  /** Has the values checked once they are written, if the check needs them. */
  Conversion checkedBy(StructCheck values) {
    check = values.needsValues() ? values : null;
    return this;
  }

  /** One that was made from an {@link Outlines outline}, with the data. */
  public Conversion withData(Content data) {
    var filled =
        new Conversion(name, layout, Outlines.filled(requireNonNull(content), data), stated);
    filled.fourth = fourth;
    filled.struct = struct;
    filled.check = check;
    return filled;
  }

  public Layout layout() {
    return layout;
  }

  public boolean isZeros() {
    return content == null;
  }

  /** Its bytes, if they came just as the device must hold them. */
  public Optional<MemorySegment> asItCame() {
    return check == null && unconverted() instanceof Binary.Plain(MemorySegment memory)
        ? Optional.of(memory)
        : Optional.empty();
  }

  private @Nullable Binary unconverted() {
    return content instanceof Content.Typed typed
            && typed.dtype() == layout.dtype()
            && !typed.bigEndian()
            && typed.columnAxes() == 0
            && fourth.isEmpty()
        ? typed.bytes()
        : null;
  }

  /** Converts it into memory of its layout's size. */
  public void writeTo(MemorySegment target, Consumer<String> warnings) throws InterruptedException {
    Binary ready = unconverted();
    if (content == null) {
      target.fill((byte) 0);
    } else if (ready != null) {
      ready.copyTo(target);
    } else if (content instanceof Content.Structs structs) {
      StructWriter.write(name, structs, requireNonNull(struct), target);
    } else {
      var writer = new Writer(target, requireNonNullElse(stated, layout.dtype()));
      writer.copy(content, warnings);
      if (writer.rounded) {
        warnings.accept(
            "Argument '%s' is %s, and was rounded to the kernel's %s."
                .formatted(name, stated, layout.dtype()));
      }
      if (mayBeMeantAsBits()) {
        warnings.accept(
            "Argument '%s' is %s, and was converted by value to the kernel's %s. To pass its bits, send it as untyped bytes."
                .formatted(name, stated, layout.dtype()));
      }
    }
    if (check != null) {
      check.checkValues(target, warnings);
    }
  }

  /** 16-bit floats often travel as integers, and kernels often take them packed into integers. */
  private boolean mayBeMeantAsBits() {
    DType to = layout.dtype();
    return stated != null
        && !(content instanceof Content.Picture)
        && (stated.holdsBitsOf(to) || (DType.UINT16.holdsBitsOf(stated) && !to.isFloat()));
  }

  /** The value comes with its place, and the advice, if any, with a space before it. */
  static Problem cannotHold(String name, String value, DType type, String advice) {
    String range =
        type.isFloat()
            ? "it is too large"
            : "that takes whole numbers from %d to %s"
                .formatted(type.min(), Long.toUnsignedString(type.max()));
    return Problem.argument(
        name,
        "has the value %s, which %s (%s) cannot hold: %s. Change the value or the kernel's type.%s"
            .formatted(value, type.clName(), type, range, advice));
  }

  private final class Writer {
    private final MemorySegment target;
    private final DType from;
    private final DType to = layout.dtype();
    private boolean rounded;
    private DType failing;
    private long count;
    private long slot;

    Writer(MemorySegment target, DType from) {
      this.target = target;
      this.from = from;
      this.failing = to;
      this.rounded = from.isFloat() && to.isFloat() && from != to && from.bytes() >= to.bytes();
    }

    void copy(Content source, Consumer<String> warnings) throws InterruptedException {
      try (var arena = Arena.ofConfined()) {
        switch (source) {
          case Content.Numbers numbers -> numbers.texts().forEach(this::putNumber);
          case Content.Typed typed -> copyTyped(typed, typed.bytes().in(arena));
          case Content.Picture picture ->
              picture.codec().decode(name, picture, this::put, warnings);
          case Content.Raw _, Content.Structs _ ->
              throw new IllegalStateException("Only numbers are converted");
        }
      } catch (Scalars.DoesNotFit e) {
        Shape shape =
            source instanceof Content.Numbers numbers
                ? numbers.shape()
                : source instanceof Content.Typed typed ? typed.shape() : Shape.of(Shape.MAX_COUNT);
        String where =
            shape.rank() == 0
                ? ""
                : " at index "
                    + count
                    + (shape.rank() > 1 ? " (" + shape.subscripts(count) + ")" : "");
        String advice =
            failing.holdsBitsOf(DType.FLOAT16) && (from == failing || from.isFloat())
                ? " If the kernel takes the bits of 16-bit floats, send the dtype float16 or"
                    + " bfloat16."
                : DType.UINT16.holdsBitsOf(from) && !failing.isFloat()
                    ? " To pass the bits of 16-bit floats, take them as ushort, or send untyped"
                        + " bytes."
                    : "";
        throw cannotHold(name, e.getMessage() + where, failing, advice);
      }
    }

    private void putNumber(String text) {
      failing = from;
      long bits = NumberText.parse(text, from);
      failing = to;
      put(bits);
    }

    private void copyTyped(Content.Typed typed, MemorySegment bytes) {
      long[] axes = typed.shape().axes().stream().mapToLong(Long::longValue).toArray();
      var strides = new long[axes.length];
      long stride = 1;
      for (int axis = axes.length - 1; axis >= typed.columnAxes(); stride *= axes[axis--]) {
        strides[axis] = stride;
      }
      for (int axis = 0; axis < typed.columnAxes(); stride *= axes[axis++]) {
        strides[axis] = stride;
      }
      var subscripts = new long[axes.length];
      long total = typed.shape().count();
      long at = 0;
      for (long index = 0; index < total; index++) {
        long bits = Scalars.read(bytes, from, at);
        put(typed.bigEndian() ? Scalars.swap(from, bits) : bits);
        for (int axis = axes.length - 1; axis >= 0; axis--) {
          at += strides[axis];
          if (++subscripts[axis] < axes[axis]) {
            break;
          }
          at -= strides[axis] * axes[axis];
          subscripts[axis] = 0;
        }
      }
    }

    private void put(long bits) {
      long converted = Scalars.convert(from, bits, to);
      if (!rounded && to.isFloat() && !from.isFloat()) {
        rounded = !survives(bits, converted);
      }
      Scalars.write(target, to, slot++, converted);
      if (++count % 3 == 0 && fourth.isPresent()) {
        Scalars.write(target, to, slot++, fourth.getAsLong());
      }
    }

    private boolean survives(long bits, long converted) {
      try {
        return Scalars.convert(to, converted, from) == bits;
      } catch (Scalars.DoesNotFit _) {
        return false;
      }
    }
  }
}
