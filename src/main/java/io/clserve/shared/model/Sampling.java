package io.clserve.shared.model;

/** How a sampler reads an image. */
public record Sampling(boolean normalized, Addressing addressing, Filter filter) {
  /** What lies outside the image. */
  public enum Addressing {
    NONE,
    CLAMP_TO_EDGE,
    CLAMP,
    REPEAT,
    MIRRORED_REPEAT
  }

  /** What lies between pixels. */
  public enum Filter {
    NEAREST,
    LINEAR
  }
}
