package io.clserve.server.formats;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Member;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of the scalars that a struct is made of.
 *
 * @param path names its member, as in {@code position.x}
 * @param offset from the start of the outermost struct
 * @param isPadding whether its member only fills a gap
 */
record StructScalar(String path, DType dtype, long offset, boolean isPadding) {
  /** What holds for an array's first elements is taken to hold for the rest. */
  private static final int MAX_ARRAY_ELEMENTS = 4096;

  private static final int MAX_SCALARS = 1 << 16;

  /** In the order of the members. */
  static List<StructScalar> of(ElementType struct) {
    var scalars = new ArrayList<StructScalar>();
    collect(struct, "", 0, scalars);
    return scalars;
  }

  private static void collect(
      ElementType struct, String prefix, long start, List<StructScalar> scalars) {
    for (Member member : struct.members()) {
      ElementType type = member.type();
      DType dtype = type.dtype();
      String path = prefix + member.name();
      boolean isPadding = member.isPadding();
      long count = type.bytes() == 0 ? 0 : Math.min(member.count(), MAX_ARRAY_ELEMENTS);
      for (long index = 0; index < count && scalars.size() < MAX_SCALARS; index++) {
        long offset = start + member.offset() + index * type.bytes();
        if (dtype == null) {
          collect(type, path + ".", offset, scalars);
        } else {
          for (long lane = 0; lane < type.width(); lane++) {
            scalars.add(new StructScalar(path, dtype, offset + lane * dtype.bytes(), isPadding));
          }
        }
      }
    }
  }

  /** The type that all of a struct's scalars have, if they are alike. */
  static @Nullable DType commonType(ElementType type) {
    if (type.members().isEmpty()) {
      return type.dtype();
    }
    DType first = commonType(type.members().getFirst().type());
    return type.members().stream().skip(1).allMatch(member -> commonType(member.type()) == first)
        ? first
        : null;
  }

  static long count(ElementType type) {
    return type.members().isEmpty()
        ? type.width()
        : type.members().stream().mapToLong(member -> member.count() * count(member.type())).sum();
  }

  /** The common type, if the struct is an array of it in all but name: no padding, and no union. */
  static @Nullable DType denseType(ElementType struct) {
    DType common = commonType(struct);
    return common != null && count(struct) * common.bytes() == struct.bytes() ? common : null;
  }
}
