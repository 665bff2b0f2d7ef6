package io.clserve.server.search;

import java.util.OptionalLong;
import java.util.function.LongPredicate;

/** Proposes valid points, none of them twice. It is for one thread at a time. */
public interface Strategy {
  /** The cost of a point that failed or gave a wrong result. */
  double FAILED = Double.POSITIVE_INFINITY;

  /** The next point, or empty when none is left. Earlier ones need not have their costs yet. */
  OptionalLong next();

  /** Takes the cost of a point that it proposed. A later cost replaces an earlier one. */
  default void learn(long point, double cost) {}

  /**
   * The same, but it passes over the points that have run already. It can still learn their costs.
   */
  default Strategy skipping(LongPredicate hasRun) {
    Strategy all = this;
    return new Strategy() {
      @Override
      public OptionalLong next() {
        OptionalLong point = all.next();
        while (point.isPresent() && hasRun.test(point.getAsLong())) {
          point = all.next();
        }
        return point;
      }

      @Override
      public void learn(long point, double cost) {
        all.learn(point, cost);
      }
    };
  }
}
