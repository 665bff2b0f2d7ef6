package io.clserve.formats;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNullElse;

import io.clserve.model.DType;
import io.clserve.model.Problem;
import io.clserve.model.Shape;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A value that has been found to fit a type, and can be written as the device must hold it. */
public final class Fitted {

  private static final int TEXT_CHUNK_BYTES = 8 << 10;

  private final String name;
  private final Layout layout;
  private final @Nullable Content content;
  private final @Nullable DType stated;
  private final OptionalLong fourth;

  /** Without content, it is zeros. */
  Fitted(String name, Layout layout, @Nullable Content content, @Nullable DType stated) {
    this(name, layout, content, stated, OptionalLong.empty());
  }

  private Fitted(
      String name,
      Layout layout,
      @Nullable Content content,
      @Nullable DType stated,
      OptionalLong fourth) {
    this.name = name;
    this.layout = layout;
    this.content = content;
    this.stated = stated;
    this.fourth = fourth;
  }

  /** The same, with a fourth value written after every three of the content's. */
  Fitted withFourth(long bits) {
    return new Fitted(name, layout, content, stated, OptionalLong.of(bits));
  }

  public Layout layout() {
    return layout;
  }

  public boolean isZeros() {
    return content == null;
  }

  /** Its bytes, if they came just as the device must hold them. */
  public Optional<MemorySegment> asItCame() {
    return content instanceof Content.Typed typed
            && typed.dtype() == layout.dtype()
            && !typed.bigEndian()
            && typed.columnAxes() == 0
            && fourth.isEmpty()
        ? Optional.of(typed.bytes())
        : Optional.empty();
  }

  /** Converts it into memory of its layout's size. */
  public void writeTo(MemorySegment target, Consumer<String> warnings) throws InterruptedException {
    Optional<MemorySegment> ready = asItCame();
    if (content == null) {
      target.fill((byte) 0);
    } else if (ready.isPresent()) {
      target.copyFrom(ready.get());
    } else {
      var writer = new Writer(target, requireNonNullElse(stated, layout.dtype()));
      writer.copy(content);
      if (writer.rounded) {
        warnings.accept(
            "Argument '%s' is %s, and was rounded to the kernel's %s."
                .formatted(name, stated, layout.dtype()));
      }
    }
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

    void copy(Content source) throws InterruptedException {
      try {
        switch (source) {
          case Content.Numbers numbers -> copyNumbers(numbers.text());
          case Content.Typed typed -> copyTyped(typed);
          case Content.Picture picture -> picture.codec().decode(name, picture, this::put);
          case Content.Raw _ ->
              throw new IllegalStateException("Raw bytes get a type when they are fitted");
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
        String range =
            failing.isFloat()
                ? "it is too large"
                : "that takes whole numbers from %d to %s"
                    .formatted(failing.min(), Long.toUnsignedString(failing.max()));
        throw Problem.argument(
            name,
            "has the value %s%s, which %s (%s) cannot hold: %s. Change the value or the kernel's type."
                .formatted(e.getMessage(), where, failing.clName(), failing, range));
      }
    }

    private void copyNumbers(MemorySegment text) {
      var token = new char[JsonValues.MAX_NUMBER_CHARS];
      int length = 0;
      for (long at = 0; at < text.byteSize(); at += TEXT_CHUNK_BYTES) {
        for (byte next :
            text.asSlice(at, Math.min(TEXT_CHUNK_BYTES, text.byteSize() - at)).toArray(JAVA_BYTE)) {
          if (next != ',') {
            token[length++] = (char) next;
          } else {
            failing = from;
            long bits = Scalars.parse(token, length, from);
            failing = to;
            put(bits);
            length = 0;
          }
        }
      }
    }

    private void copyTyped(Content.Typed typed) {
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
        long bits = Scalars.read(typed.bytes(), from, at);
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
