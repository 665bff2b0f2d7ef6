package io.clserve.client;

import java.util.List;
import java.util.Map;

/** Arguments that have no data of their own. */
public final class Values {
  private Values() {}

  /** Sizes as they were listed, or as one list or array of them, such as a tensor's shape. */
  static Object sizes(Object... sizes) {
    return sizes.length == 1 && (sizes[0] instanceof List || sizes[0].getClass().isArray())
        ? sizes[0]
        : List.of(sizes);
  }

  /**
   * Returns a buffer of zeros. Its shape counts scalars, and each axis is a number or an
   * expression.
   */
  public static Map<String, Object> zeros(Object... shape) {
    return Map.of("shape", sizes(shape));
  }

  /** Returns local memory, or a buffer of zeros, of so many elements. */
  public static Map<String, Object> length(Object elements) {
    return Map.of("length", elements);
  }

  /** Returns one of a pipeline's buffers. */
  public static Map<String, Object> buffer(String name) {
    return Map.of("buffer", name);
  }
}
