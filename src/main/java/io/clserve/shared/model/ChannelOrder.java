package io.clserve.shared.model;

/** OpenCL's channel orders, under its names. */
public enum ChannelOrder {
  R(0x10B0, 1),
  A(0x10B1, 1),
  RG(0x10B2, 2),
  RA(0x10B3, 2),
  RGB(0x10B4, 3),
  RGBA(0x10B5, 4),
  BGRA(0x10B6, 4),
  ARGB(0x10B7, 4),
  INTENSITY(0x10B8, 1),
  LUMINANCE(0x10B9, 1),
  sRGBA(0x10C1, 4),
  sBGRA(0x10C2, 4),
  ABGR(0x10C3, 4);

  private final int code;
  private final int channels;

  ChannelOrder(int code, int channels) {
    this.code = code;
    this.channels = channels;
  }

  public int code() {
    return code;
  }

  public int channels() {
    return channels;
  }
}
