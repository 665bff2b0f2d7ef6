package io.clserve.server.pool;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A device's pool at one moment.
 *
 * @param downReason null if the device is up
 * @param busy the time so far for which an execution was on the device
 * @param packedRuns the executions so far that ran in a {@link Pack}
 */
public record PoolState(
    @Nullable String downReason,
    int waiting,
    int running,
    int starting,
    Duration busy,
    long packedRuns,
    List<Member> workers) {
  public static final String UNTESTED = "its first test kernel has not run yet";

  /** One worker. A spare has no role yet. */
  public record Member(long pid, WorkerState state, @Nullable Role role) {}
}
