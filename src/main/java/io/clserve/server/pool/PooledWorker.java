package io.clserve.server.pool;

import io.clserve.server.process.Worker;
import org.jspecify.annotations.Nullable;

/** A worker's place in its device's pool. Guarded by the pool's lock. */
final class PooledWorker {
  /** Who is using the worker: nobody, a request, or the pool itself. */
  enum Use {
    NONE,
    LEASE,
    TEST,
    EVICTION,
    CLEANUP
  }

  final Worker worker;

  /** Null while it is a spare. Once set, it never changes. */
  @Nullable TenantQueue tenant;

  Role role = Role.RUN;
  Use use = Use.NONE;

  /** When its use last changed. */
  long sinceNanos;

  /** Whether it was leased since its scratch folder was last measured. */
  boolean unmeasured;

  /** The request that has it, or that had when its worker ended. */
  volatile @Nullable String requestId;

  /** After an eviction that found no room, the next must wait until then. */
  long immovableUntilNanos;

  /** The runs that are paused in it, and would end with it. */
  int pausedRuns;

  private volatile @Nullable Evictable buffers;

  PooledWorker(Worker worker, long now) {
    this.worker = worker;
    sinceNanos = now;
    immovableUntilNanos = now;
  }

  boolean isIdle() {
    return use == Use.NONE && worker.exitReason() == null;
  }

  boolean isMovable(long now) {
    return pausedRuns == 0 && now - immovableUntilNanos >= 0;
  }

  boolean isIdleSpare() {
    return tenant == null && isIdle();
  }

  void setUse(Use use, long now) {
    this.use = use;
    sinceNanos = now;
  }

  void occupy(Evictable resident) {
    buffers = resident;
  }

  /** Its resident buffers, or null if it has none. */
  @Nullable Evictable buffers() {
    Evictable held = buffers;
    return held == null || held.isEmpty() ? null : held;
  }

  WorkerState state() {
    return tenant == null
        ? WorkerState.SPARE
        : switch (use) {
          case NONE -> WorkerState.IDLE;
          case LEASE -> role == Role.BUILD ? WorkerState.BUILDING : WorkerState.BUSY;
          case TEST, EVICTION, CLEANUP -> WorkerState.TIDYING;
        };
  }
}
