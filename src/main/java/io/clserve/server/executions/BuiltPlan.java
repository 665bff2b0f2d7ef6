package io.clserve.server.executions;

import io.clserve.server.devices.Device;
import io.clserve.server.plans.Plan;
import io.clserve.server.plans.Planner;
import io.clserve.server.programs.Builds;
import java.util.SortedMap;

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
  /** Gives an accepted request a plan of its own choice, such as one that it has kept. */
  public interface Source {
    /** The maker builds and plans the request anew. */
    BuiltPlan get(Device device, Maker maker) throws InterruptedException;
  }

  /** Builds and plans one request. */
  public interface Maker {
    BuiltPlan make() throws InterruptedException;
  }

  /** As a later request finds it. */
  public BuiltPlan reused() {
    return new BuiltPlan(planner, plan, programs, Builds.Origin.HIT, 0);
  }

  public BuiltPlan with(Plan other) {
    return new BuiltPlan(planner, other, programs, cache, buildNanos);
  }
}
