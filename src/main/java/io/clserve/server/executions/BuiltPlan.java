package io.clserve.server.executions;

import io.clserve.server.devices.Device;
import io.clserve.server.plans.Plan;
import io.clserve.server.plans.Planner;
import io.clserve.server.programs.Builds;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * A request whose programs are built, and whose plan is made.
 *
 * @param programs the program of each launch, by the step's index
 * @param cache where the slowest build came from
 */
public record BuiltPlan(
    Planner planner,
    Plan plan,
    SortedMap<Integer, Planner.Built> programs,
    Builds.Origin cache,
    long buildNanos) {
  /** Keeps no plan. */
  static final Source ANEW = (_, maker) -> maker.make(null);

  /** Gives an accepted request a plan of its own choice, such as one that it has kept. */
  public interface Source {
    BuiltPlan get(Device device, Maker maker) throws InterruptedException;
  }

  /** Finds or builds one request's programs, and plans it. */
  public interface Maker {
    /** An earlier plan of the same request is copied. The programs are looked up even then. */
    BuiltPlan make(@Nullable BuiltPlan earlier) throws InterruptedException;
  }

  /** As a later request finds it. */
  public BuiltPlan reused() {
    return new BuiltPlan(planner, plan, programs, Builds.Origin.HIT, 0);
  }

  public BuiltPlan with(Plan other) {
    return new BuiltPlan(planner, other, programs, cache, buildNanos);
  }
}
