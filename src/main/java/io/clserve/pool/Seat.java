package io.clserve.pool;

import org.jspecify.annotations.Nullable;

/** A worker's place in its device's pool. Guarded by the pool's lock. */
final class Seat {
  final Worker worker;

  /** Null while it is a spare. Once set, it never changes. */
  @Nullable Share share;

  Role role = Role.RUN;
  boolean busy;

  /** Whether its loan is to have the device to itself. */
  boolean alone;

  /** When it last became busy or idle. */
  long sinceNanos = System.nanoTime();

  /** When its loan began, on the clock by which {@link Turns} charges tenants. */
  long sincePartNanos;

  /**
   * Whether its loan began beside another tenant's, so that the loan's length overstates its use of
   * the device.
   */
  boolean overlapped;

  /** The request that has it on loan, or that had when its worker ended. */
  volatile @Nullable String requestId;

  long immovableUntilNanos = sinceNanos;

  Seat(Worker worker) {
    this.worker = worker;
  }

  boolean isIdle() {
    return !busy && worker.death() == null;
  }

  boolean isIdleSpare() {
    return share == null && isIdle();
  }

  void setBusy(boolean busy, long now) {
    this.busy = busy;
    sinceNanos = now;
  }

  String state() {
    return share == null
        ? "spare"
        : !busy
            ? "idle"
            : role == Role.BUILD ? "building" : share.running.contains(this) ? "busy" : "tidying";
  }
}
