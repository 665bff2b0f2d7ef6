package io.clserve.shared.model;

/** OpenCL's channel data types, under its names, with the scalar that stores each. */
public enum ChannelType {
  SNORM_INT8(0x10D0, DType.INT8),
  SNORM_INT16(0x10D1, DType.INT16),
  UNORM_INT8(0x10D2, DType.UINT8),
  UNORM_INT16(0x10D3, DType.UINT16),
  UNORM_SHORT_565(0x10D4, DType.UINT16),
  UNORM_SHORT_555(0x10D5, DType.UINT16),
  UNORM_INT_101010(0x10D6, DType.UINT32),
  SIGNED_INT8(0x10D7, DType.INT8),
  SIGNED_INT16(0x10D8, DType.INT16),
  SIGNED_INT32(0x10D9, DType.INT32),
  UNSIGNED_INT8(0x10DA, DType.UINT8),
  UNSIGNED_INT16(0x10DB, DType.UINT16),
  UNSIGNED_INT32(0x10DC, DType.UINT32),
  HALF_FLOAT(0x10DD, DType.FLOAT16),
  FLOAT(0x10DE, DType.FLOAT32);

  private final int code;
  private final DType dtype;

  ChannelType(int code, DType dtype) {
    this.code = code;
    this.dtype = dtype;
  }

  public int code() {
    return code;
  }

  public DType dtype() {
    return dtype;
  }

  /** Whether one scalar holds a whole pixel. */
  public boolean isPacked() {
    return this == UNORM_SHORT_565 || this == UNORM_SHORT_555 || this == UNORM_INT_101010;
  }

  /** The ending of the {@code read_image} and {@code write_image} functions defined for it. */
  public String accessor() {
    return name().startsWith("UNSIGNED") ? "ui" : name().startsWith("SIGNED") ? "i" : "f";
  }
}
