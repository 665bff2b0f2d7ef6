package io.clserve.shared.model;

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
 * @param members of a struct or union, if they are known. An array has one, without a name
 */
public record ElementType(
    String name, @Nullable DType dtype, int width, long bytes, List<Member> members) {
  /** Every scalar and vector type of the language. */
  public static final List<ElementType> BUILT_IN = builtIn();

  public static ElementType of(DType dtype, int width) {
    return new ElementType(
        dtype.clName() + (width == 1 ? "" : width),
        dtype,
        width,
        (long) dtype.bytes() * (width == 3 ? 4 : width),
        List.of());
  }

  public static ElementType opaque(String name, long bytes) {
    return struct(name, bytes, List.of());
  }

  public static ElementType struct(String name, long bytes, List<Member> members) {
    return new ElementType(name, null, 1, bytes, members);
  }

  /** The built-in type of that name, or an opaque one of unknown size. */
  public static ElementType named(String name) {
    String plain = name.replaceFirst("^atomic_", "");
    return BUILT_IN.stream()
        .filter(type -> type.name.equals(plain))
        .findFirst()
        .orElse(opaque(name, 0));
  }

  /** Whether data of this type is a struct, a union or an array, of known size or not. */
  public boolean isStruct() {
    return dtype == null && !name.equals("void");
  }

  /** Whether it is an array, as each row of {@code float m[][4]} is. */
  public boolean isArray() {
    return members.size() == 1 && members.getFirst().name().isEmpty();
  }

  /** Whether a scalar in it lies off its alignment, as in a packed struct, if it starts there. */
  public boolean isUnalignedAt(long offset) {
    return dtype != null
        ? offset % dtype.bytes() != 0
        : members.stream()
            .anyMatch(
                member ->
                    member.type().isUnalignedAt(offset + member.offset())
                        || (member.count() > 1
                            && member
                                .type()
                                .isUnalignedAt(offset + member.offset() + member.type().bytes())));
  }

  /** Counts those of nested structs too. */
  public int memberCount() {
    return members.stream().mapToInt(member -> 1 + member.type().memberCount()).sum();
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
