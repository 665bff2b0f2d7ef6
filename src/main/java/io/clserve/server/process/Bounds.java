package io.clserve.server.process;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The bounds on one command.
 *
 * @param total for all of it
 * @param each for the time since the worker last started its clock
 * @param extraBytes memory that it needs beyond a worker's usual limit
 * @param run null unless it runs a user's kernels
 */
record Bounds(Duration total, Duration each, long extraBytes, @Nullable RunWatch run) {
  static Bounds of(Duration total, long extraBytes) {
    return new Bounds(total, total, extraBytes, null);
  }

  /** When the command next needs a look, at the latest. */
  long nanosUntilDue() {
    return run == null ? each.toNanos() : run.nanosUntilDue();
  }
}
