package io.clserve.shared.model;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A scalar type, under NumPy's name. */
public enum DType {
  INT8(1, "char"),
  UINT8(1, "uchar"),
  INT16(2, "short"),
  UINT16(2, "ushort"),
  INT32(4, "int"),
  UINT32(4, "uint"),
  INT64(8, "long"),
  UINT64(8, "ulong"),
  FLOAT16(2, "half"),
  BFLOAT16(2, "bfloat16"),
  FLOAT32(4, "float"),
  FLOAT64(8, "double"),
  BOOL(1, "bool");

  private final int bytes;
  private final String clName;
  private final String label = name().toLowerCase(Locale.ROOT);

  DType(int bytes, String clName) {
    this.bytes = bytes;
    this.clName = clName;
  }

  public int bytes() {
    return bytes;
  }

  public String clName() {
    return clName;
  }

  public boolean isFloat() {
    return this == FLOAT16 || this == BFLOAT16 || this == FLOAT32 || this == FLOAT64;
  }

  public boolean isSignedInteger() {
    return this == INT8 || this == INT16 || this == INT32 || this == INT64;
  }

  /** Whether it holds that type's values as their bits, which is how kernels take 16-bit floats. */
  public boolean holdsBitsOf(@Nullable DType data) {
    return (this == UINT16 || this == INT16) && (data == FLOAT16 || data == BFLOAT16);
  }

  /** The least value of an integer type. */
  public long min() {
    return isSignedInteger() ? Long.MIN_VALUE >> (64 - 8 * bytes) : 0;
  }

  /** The greatest value of an integer type, to be read as unsigned. */
  public long max() {
    return this == BOOL ? 1 : -1L >>> (64 - 8 * bytes + (isSignedInteger() ? 1 : 0));
  }

  @Override
  public String toString() {
    return label;
  }
}
