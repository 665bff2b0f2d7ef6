package io.clserve.shared.expressions;

import org.jspecify.annotations.Nullable;

/**
 * A use of {@code len(data)} or {@code shape(data, axis)}. To a {@link Scope} it is one more name.
 *
 * @param axis null for {@code len}; a negative one counts from the last
 */
public record Measure(String data, @Nullable Integer axis) {
  public String name() {
    return axis == null ? "len(" + data + ")" : "shape(" + data + ", " + axis + ")";
  }
}
