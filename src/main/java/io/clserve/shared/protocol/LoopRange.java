package io.clserve.shared.protocol;

import io.clserve.shared.expressions.Evaluator;

/** The rounds of a {@code for} loop, as Python's {@code range} counts them. */
public record LoopRange(long from, long to, long by) {
  public static LoopRange of(Evaluator from, Evaluator to, Evaluator by) {
    return new LoopRange(from.whole(), to.whole(), step(by));
  }

  public static long step(Evaluator by) {
    long step = by.whole();
    if (step == 0) {
      throw by.failure("is 0", "A loop cannot count by 0.");
    }
    return step;
  }

  /** At most 2^63 - 1. */
  public long rounds() {
    if (by > 0 ? from >= to : from <= to) {
      return 0;
    }
    // The distance and the step may each need all 64 bits.
    long more = Long.divideUnsigned((by > 0 ? to - from : from - to) - 1, by > 0 ? by : -by);
    return more < 0 || more == Long.MAX_VALUE ? Long.MAX_VALUE : more + 1;
  }

  /** The variable's value in a round, counted from 0. */
  public long at(long round) {
    return from + round * by;
  }
}
