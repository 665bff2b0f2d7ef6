package io.clserve.model;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An OpenCL C type, as far as data for it must fit.
 *
 * @param dtype its scalar type, or null for structs and other opaque types
 * @param width scalars in one element
 * @param bytes its size on the device, or 0 if it has none
 */
public record ElementType(String name, @Nullable DType dtype, int width, long bytes) {
  /** Every scalar and vector type of the language. */
  public static final List<ElementType> BUILT_IN = builtIn();

  public static ElementType of(DType dtype, int width) {
    return new ElementType(
        dtype.clName() + (width == 1 ? "" : width),
        dtype,
        width,
        (long) dtype.bytes() * (width == 3 ? 4 : width));
  }

  public static ElementType opaque(String name, long bytes) {
    return new ElementType(name, null, 1, bytes);
  }

  /** The built-in type of that name, or an opaque one of unknown size. */
  public static ElementType named(String name) {
    String plain = name.replaceFirst("^atomic_", "");
    return BUILT_IN.stream()
        .filter(type -> type.name.equals(plain))
        .findFirst()
        .orElse(opaque(name, 0));
  }

  private static List<ElementType> builtIn() {
    var types = new ArrayList<>(List.of(of(DType.BOOL, 1)));
    for (DType dtype : EnumSet.complementOf(EnumSet.of(DType.BOOL, DType.BFLOAT16))) {
      for (int width : new int[] {1, 2, 3, 4, 8, 16}) {
        types.add(of(dtype, width));
      }
    }
    return List.copyOf(types);
  }
}
