package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonValue;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Values with a dtype and a shape, in row-major order. It wraps an array or an NIO buffer without a
 * copy, so leave that unchanged while a call sends it.
 *
 * <p>The methods that return an array give the tensor's own, if it has one.
 */
public final class Tensor {
  private final DType dtype;
  private final List<Long> shape;
  private final Buffer values;

  Tensor(DType dtype, List<Long> shape, Buffer values) {
    if (shape.stream().anyMatch(axis -> axis < 0) || count(shape) != values.remaining()) {
      throw new IllegalArgumentException(
          "The shape %s does not fit %d values.".formatted(shape, values.remaining()));
    }
    this.dtype = dtype;
    this.shape = List.copyOf(shape);
    this.values = values.slice();
  }

  /**
   * Wraps an array of a primitive number type, or the remaining values of an NIO buffer. Integers
   * are signed, unless {@link #as} says otherwise. A {@link ByteBuffer} is 8-bit numbers, so for
   * floats in one, give its {@code asFloatBuffer()}.
   *
   * @param shape by default, one axis
   */
  public static Tensor of(Object values, long... shape) {
    Tensor flat =
        ofData(values)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "A tensor takes a flat array of primitive numbers or an NIO buffer, not "
                            + values.getClass().getSimpleName()
                            + "."));
    return shape.length == 0
        ? flat
        : new Tensor(flat.dtype, Arrays.stream(shape).boxed().toList(), flat.values);
  }

  static Optional<Tensor> ofData(@Nullable Object data) {
    if (data instanceof Tensor tensor) {
      return Optional.of(tensor);
    }
    Object buffer = wrapped(data);
    DType dtype =
        buffer instanceof FloatBuffer
            ? DType.FLOAT32
            : buffer instanceof DoubleBuffer
                ? DType.FLOAT64
                : buffer instanceof IntBuffer
                    ? DType.INT32
                    : buffer instanceof LongBuffer
                        ? DType.INT64
                        : buffer instanceof ShortBuffer
                            ? DType.INT16
                            : buffer instanceof ByteBuffer ? DType.INT8 : null;
    return dtype != null && buffer instanceof Buffer values
        ? Optional.of(new Tensor(dtype, List.of((long) values.remaining()), values))
        : Optional.empty();
  }

  private static @Nullable Object wrapped(@Nullable Object data) {
    if (data instanceof byte[] array) {
      return ByteBuffer.wrap(array);
    } else if (data instanceof short[] array) {
      return ShortBuffer.wrap(array);
    } else if (data instanceof int[] array) {
      return IntBuffer.wrap(array);
    } else if (data instanceof long[] array) {
      return LongBuffer.wrap(array);
    } else if (data instanceof float[] array) {
      return FloatBuffer.wrap(array);
    } else if (data instanceof double[] array) {
      return DoubleBuffer.wrap(array);
    }
    return data;
  }

  /** Zeros, to receive into. */
  static Tensor allocate(DType dtype, List<Long> shape) {
    if (count(shape) > Integer.MAX_VALUE - 8) {
      throw new ClserveException(
          "too-large",
          "The shape %s has more values than a Java array holds. Keep that output on the device, and read it in parts."
              .formatted(shape),
          null);
    }
    return new Tensor(dtype, shape, dtype.storage.allocate((int) count(shape)));
  }

  private static long count(List<Long> shape) {
    return shape.stream().reduce(1L, Math::multiplyExact);
  }

  /**
   * Returns the same bits as another type of the same Java primitive, such as {@code UINT8} for
   * bytes.
   */
  public Tensor as(DType other) {
    if (other.storage != dtype.storage) {
      throw new IllegalArgumentException(
          "Values of %s cannot be read as %s.".formatted(dtype, other));
    }
    return new Tensor(other, shape, values);
  }

  /** Returns the type of its values. */
  public DType dtype() {
    return dtype;
  }

  /** Returns its axes, outermost first. */
  public List<Long> shape() {
    return shape;
  }

  /** Returns a view of its values, such as a {@link FloatBuffer} for {@code FLOAT32}. */
  public Buffer buffer() {
    return values.duplicate();
  }

  long byteCount() {
    return (long) values.remaining() * dtype.bytes();
  }

  /** Returns the values of {@code FLOAT32}. */
  public float[] floats() {
    return (float[]) array(Storage.FLOAT);
  }

  /** Returns the values of {@code FLOAT64}. */
  public double[] doubles() {
    return (double[]) array(Storage.DOUBLE);
  }

  /** Returns the values of a 64-bit integer type. */
  public long[] longs() {
    return (long[]) array(Storage.LONG);
  }

  /** Returns the values of a 32-bit integer type. */
  public int[] ints() {
    return (int[]) array(Storage.INT);
  }

  /** Returns the values of a 16-bit type. */
  public short[] shorts() {
    return (short[]) array(Storage.SHORT);
  }

  /** Returns the values of an 8-bit type. */
  public byte[] bytes() {
    return (byte[]) array(Storage.BYTE);
  }

  private Object array(Storage wanted) {
    if (wanted != dtype.storage) {
      throw new IllegalStateException(
          "The values are %s. Read them with %ss()."
              .formatted(dtype, dtype.storage.name().toLowerCase(Locale.ROOT)));
    }
    if (values.hasArray() && Array.getLength(values.array()) == values.remaining()) {
      return values.array();
    }
    Buffer copy = wanted.allocate(values.remaining());
    wanted.copy(buffer(), copy, values.remaining());
    return copy.array();
  }

  /** The API's long form, for the places where a tensor cannot travel beside the JSON. */
  @JsonValue
  Map<String, Object> toJson() {
    ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(byteCount()));
    dtype.storage.copy(buffer(), dtype.storage.view(bytes), values.remaining());
    // Sorted, so that a repeat with an idempotency key has the same bytes in any process.
    return new TreeMap<>(Map.of("dtype", dtype, "shape", shape, "base64", bytes.array()));
  }

  @Override
  public String toString() {
    return dtype + " " + shape;
  }
}
