package io.clserve.server.sweeps;

import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.programs.ProgramSource;
import io.clserve.server.search.SearchSpace;
import io.clserve.shared.expressions.Expression;
import java.time.Duration;
import java.util.Map;

/**
 * A sweep whose programs, valid points and devices have been found.
 *
 * @param stored the programs that it names by id
 * @param total how many variants run, if time allows
 */
record SweepPlan(
    SweepRequest request,
    Map<String, ProgramSource> stored,
    SearchSpace valid,
    int total,
    SweepDevices devices,
    Duration maxTime) {
  Variant variant(long index) {
    return request.space().variant(index);
  }

  ExecutionRequest execution(Variant variant) {
    return variant.over(request.execution(), stored, request.execution().repeat());
  }

  /** An execution that returns a variant's data as it is before the first step. */
  ExecutionRequest withoutRounds(Variant variant) {
    return variant.over(request.execution(), stored, Expression.of(0));
  }

  /** Whether its only variant is the execution as it stands. */
  boolean isBenchmark() {
    return request.space().grid().points() == 1 && variant(0).equals(Variant.NONE);
  }
}
