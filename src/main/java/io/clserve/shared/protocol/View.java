package io.clserve.shared.protocol;

import io.clserve.shared.expressions.Closure;
import org.jspecify.annotations.Nullable;

/**
 * A range of a buffer, counted in elements.
 *
 * @param argument what errors call the view
 * @param buffer what they call its buffer
 * @param offset null for 0
 * @param length null for all that follows the offset
 */
public record View(
    int storage,
    String argument,
    String buffer,
    long elementBytes,
    @Nullable Closure offset,
    @Nullable Closure length) {

  public boolean isWhole() {
    return offset == null && length == null;
  }

  public boolean isConstant() {
    return (offset == null || offset.isConstant()) && (length == null || length.isConstant());
  }
}
