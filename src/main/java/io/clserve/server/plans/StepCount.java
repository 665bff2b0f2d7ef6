package io.clserve.server.plans;

import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Scope;
import io.clserve.shared.protocol.LoopRange;
import io.clserve.shared.protocol.Operation;
import java.util.List;
import java.util.stream.Stream;

/** Counts the steps that a run will take, for its progress. A {@code while} counts in full. */
final class StepCount {
  /** JSON's numbers are exact up to here. */
  private static final double MOST = 0x1p53;

  /** Beyond about this many rounds with bounds of their own, a sample stands for all. */
  private static final int MAX_EVALUATIONS = 1 << 16;

  private final List<Operation> steps;
  private final Scope variables = new Scope();

  private StepCount(List<Operation> steps) {
    this.steps = steps;
  }

  static long of(List<Operation> steps, long rounds) {
    double each = new StepCount(steps).count(0, steps.size(), MAX_EVALUATIONS / steps.size());
    return Math.round(Math.min(each * rounds, MOST));
  }

  private double count(int from, int to, long samples) {
    double count = 0;
    for (int index = from; index < to; index++) {
      if (steps.get(index) instanceof Operation.Loop loop) {
        count += countLoop(loop, index + 1, samples);
        index += loop.length();
      } else {
        count++;
      }
    }
    return Math.min(count, MOST);
  }

  private double countLoop(Operation.Loop loop, int body, long samples) {
    int end = body + loop.length();
    try {
      return switch (loop) {
        case Operation.While each -> each.max().bind(variables).size() * count(body, end, samples);
        case Operation.For each -> countRounds(each, body, end, samples);
      };
    } catch (ExpressionException _) {
      // The run fails there, if it gets so far.
      return 0;
    }
  }

  private double countRounds(Operation.For loop, int body, int end, long samples) {
    var range =
        LoopRange.of(
            loop.from().bind(variables), loop.to().bind(variables), loop.by().bind(variables));
    boolean roundsDiffer =
        steps.subList(body, end).stream()
            .flatMap(
                step ->
                    step instanceof Operation.Loop inner ? inner.bounds().stream() : Stream.empty())
            .anyMatch(bound -> bound.variables().contains(loop.variable()));
    long taken = Math.min(range.rounds(), roundsDiffer ? Math.max(1, samples) : 1);
    double stride = (double) range.rounds() / Math.max(1, taken);
    double count = 0;
    for (long sample = 0; sample < taken; sample++) {
      variables.variable(loop.variable()).set(range.at((long) ((sample + 0.5) * stride)));
      count += stride * count(body, end, samples / taken);
    }
    return count;
  }
}
