package io.clserve.shared.protocol;

import io.clserve.shared.expressions.Closure;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.Sampling;
import java.util.List;

/** What one parameter of a launch is set to. */
public sealed interface Argument {
  record ByValue(Bytes bytes) implements Argument {}

  record Stored(int storage) implements Argument {}

  record NullPointer() implements Argument {}

  record Local(long bytes) implements Argument {}

  record Sampled(Sampling sampling) implements Argument {}

  /** A scalar or a vector that follows loop variables. */
  record Computed(String name, DType dtype, List<Closure> values) implements Argument {}

  /**
   * A local buffer whose size follows loop variables.
   *
   * @param freeBytes what the launch's other local memory leaves for all of these
   */
  record ComputedLocal(String name, Closure count, long unitBytes, long freeBytes)
      implements Argument {}

  record Viewed(View view) implements Argument {}
}
