package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNull;

import io.clserve.server.executions.PreparedRun;
import io.clserve.server.executions.ResultSink;
import io.clserve.server.executions.RunInputs;
import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentPool;
import io.clserve.server.memory.Workspace;
import io.clserve.server.pool.Caller;
import org.jspecify.annotations.Nullable;

/**
 * The shared memory of a sweep's snapshots, runs and reference. It is reserved in one wait, so that
 * a sweep never waits for memory that it holds itself.
 */
final class SweepMemory implements ResultSink, AutoCloseable {
  private final SegmentPool pool;
  private final Caller caller;
  private final RunInputs inputs;
  private @Nullable Workspace workspace;
  private @Nullable Segment snapshots;
  private volatile @Nullable ResultSink waiter;

  SweepMemory(SegmentPool pool, Caller caller, RunInputs inputs) {
    this.pool = pool;
    this.caller = caller;
    this.inputs = inputs;
  }

  /** The first run that gets this far decides how much is reserved. */
  void reserveFor(PreparedRun run, long referenceBytes) throws InterruptedException {
    if (workspace != null) {
      return;
    }
    inputs.awaitTurn(caller);
    long snapshotBytes = inputs.snapshotBytes();
    workspace =
        snapshotBytes == 0
            ? pool.reserve(caller.tenant(), run.segmentBytes(), referenceBytes)
            : pool.reserve(caller.tenant(), snapshotBytes, run.segmentBytes(), referenceBytes);
    snapshots = snapshotBytes == 0 ? inputs.body().retain() : workspace.take(snapshotBytes);
    inputs.takeSnapshots(caller, snapshots, 0);
  }

  @Override
  public Segment resultSegment(long bytes) {
    return requireNonNull(workspace).take(bytes);
  }

  /** Passes on to the sweep's own sink whether its runs are busy. */
  void reportTo(ResultSink waiter) {
    this.waiter = waiter;
  }

  @Override
  public void busy(boolean isBusy) {
    requireNonNull(waiter).busy(isBusy);
  }

  @Override
  public void close() {
    if (snapshots != null) {
      snapshots.close();
    }
    if (workspace != null) {
      workspace.close();
    }
  }
}
