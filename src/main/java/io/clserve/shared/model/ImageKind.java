package io.clserve.shared.model;

import java.util.List;
import java.util.Locale;

/** The image types that can be arguments. */
public enum ImageKind {
  IMAGE1D_T(0x10F4, "width"),
  IMAGE1D_ARRAY_T(0x10F5, "layers, width"),
  IMAGE2D_T(0x10F1, "height, width"),
  IMAGE2D_ARRAY_T(0x10F3, "layers, height, width"),
  IMAGE3D_T(0x10F2, "depth, height, width");

  private final int code;
  private final String axes;

  ImageKind(int code, String axes) {
    this.code = code;
    this.axes = axes;
  }

  /** Its {@code cl_mem_object_type}. */
  public int code() {
    return code;
  }

  /** The names of its axes, outermost first. */
  public List<String> axes() {
    return List.of(axes.split(", "));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
