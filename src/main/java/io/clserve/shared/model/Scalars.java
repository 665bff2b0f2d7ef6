package io.clserve.shared.model;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * Converts single values between types, by value. A value travels as its bits in a {@code long},
 * with signed integers extended by their sign.
 */
public final class Scalars {
  /** A value that its type cannot hold. */
  public static final class DoesNotFit extends RuntimeException {
    public DoesNotFit(Object value) {
      super(value.toString(), null, false, false);
    }
  }

  private static final double TWO_TO_63 = 0x1p63;

  private Scalars() {}

  public static long read(MemorySegment memory, DType type, long index) {
    return extend(
        type,
        switch (type.bytes()) {
          case 1 -> memory.get(JAVA_BYTE, index);
          case 2 -> memory.getAtIndex(JAVA_SHORT_UNALIGNED, index);
          case 4 -> memory.getAtIndex(JAVA_INT_UNALIGNED, index);
          default -> memory.getAtIndex(JAVA_LONG_UNALIGNED, index);
        });
  }

  public static long swap(DType type, long bits) {
    return extend(type, Long.reverseBytes(bits) >> (64 - 8 * type.bytes()));
  }

  private static long extend(DType type, long signExtended) {
    return type.isSignedInteger() ? signExtended : signExtended & (-1L >>> (64 - 8 * type.bytes()));
  }

  public static void write(MemorySegment memory, DType type, long index, long bits) {
    switch (type.bytes()) {
      case 1 -> memory.set(JAVA_BYTE, index, (byte) bits);
      case 2 -> memory.setAtIndex(JAVA_SHORT_UNALIGNED, index, (short) bits);
      case 4 -> memory.setAtIndex(JAVA_INT_UNALIGNED, index, (int) bits);
      default -> memory.setAtIndex(JAVA_LONG_UNALIGNED, index, bits);
    }
  }

  public static long convert(DType from, long bits, DType to) {
    if (from == to) {
      return bits;
    }
    if (from.isFloat()) {
      return fromDouble(toDouble(from, bits), to);
    }
    return from == DType.UINT64 ? fromUnsigned(bits, to) : fromLong(bits, to);
  }

  public static double toDouble(DType floatType, long bits) {
    return switch (floatType) {
      case FLOAT16 -> Float.float16ToFloat((short) bits);
      case BFLOAT16 -> Float.intBitsToFloat((int) bits << 16);
      case FLOAT32 -> Float.intBitsToFloat((int) bits);
      default -> Double.longBitsToDouble(bits);
    };
  }

  public static long fromLong(long value, DType to) {
    if (to.isFloat()) {
      return fromDouble(to == DType.FLOAT32 ? (double) (float) value : (double) value, to);
    }
    if (value < to.min() || (value > 0 && Long.compareUnsigned(value, to.max()) > 0)) {
      throw new DoesNotFit(value);
    }
    return value;
  }

  public static long fromUnsigned(long value, DType to) {
    if (value >= 0) {
      return fromLong(value, to);
    }
    if (to == DType.UINT64) {
      return value;
    }
    if (!to.isFloat()) {
      throw new DoesNotFit(Long.toUnsignedString(value));
    }
    // Halved with the lost bit kept, so that it rounds as the whole would.
    long half = value >>> 1 | (value & 1);
    return fromDouble(2 * (to == DType.FLOAT32 ? (double) (float) half : (double) half), to);
  }

  public static long fromDouble(double value, DType to) {
    if (!to.isFloat()) {
      if (value != Math.rint(value) || value < -TWO_TO_63 || value >= 2 * TWO_TO_63) {
        throw new DoesNotFit(value);
      }
      return value < TWO_TO_63
          ? fromLong((long) value, to)
          : fromUnsigned((long) (value - TWO_TO_63) | Long.MIN_VALUE, to);
    }
    long bits =
        switch (to) {
          case FLOAT16 ->
              Short.toUnsignedLong(Float.floatToFloat16(Float.intBitsToFloat(roundToOdd(value))));
          case BFLOAT16 -> toBfloat16(value);
          case FLOAT32 -> Integer.toUnsignedLong(Float.floatToRawIntBits((float) value));
          default -> Double.doubleToRawLongBits(value);
        };
    if (Double.isFinite(value) && Double.isInfinite(toDouble(to, bits))) {
      throw new DoesNotFit(value);
    }
    return bits;
  }

  private static long toBfloat16(double value) {
    int bits = roundToOdd(value);
    return Double.isNaN(value) ? 0x7fc0 : (bits + 0x7fff + (bits >>> 16 & 1)) >>> 16;
  }

  /** The bits of a float that can be rounded again without the error of rounding twice. */
  private static int roundToOdd(double value) {
    float near = (float) value;
    int bits = Float.floatToRawIntBits(near);
    return near == value || Double.isNaN(value)
        ? bits
        : (Math.abs(near) > Math.abs(value) ? bits - 1 : bits) | 1;
  }
}
