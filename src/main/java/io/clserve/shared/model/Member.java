package io.clserve.shared.model;

import java.util.List;
import java.util.regex.Pattern;

/**
 * A member of a struct or union.
 *
 * @param type of the member, or of its elements if it is an array
 * @param offset in bytes, from the start of the struct that has it
 * @param shape an array's dimensions
 */
public record Member(String name, ElementType type, long offset, List<Long> shape) {
  private static final Pattern PADDING =
      Pattern.compile("(?i)_*(pad|padding|reserved|unused)[_\\d]*");

  /** How many of its type it holds. */
  public long count() {
    return shape.stream().reduce(1L, (product, axis) -> product * axis);
  }

  public long end() {
    return offset + count() * type.bytes();
  }

  /** Whether the two share bytes, as the members of a union do. */
  public boolean overlaps(Member other) {
    return offset < other.end() && other.offset < end();
  }

  /** Whether its name says that it only fills a gap. */
  public boolean isPadding() {
    return PADDING.matcher(name).matches();
  }
}
