package io.clserve.server.pool;

import io.clserve.server.process.Worker;

/** A remote context's worker. It takes turns on the device as its tenant's others do. */
public final class DedicatedWorker {
  private final DevicePool pool;
  private final Clock clock;
  private final PooledWorker pooled;

  DedicatedWorker(DevicePool pool, Clock clock, PooledWorker pooled) {
    this.pool = pool;
    this.clock = clock;
    this.pooled = pooled;
  }

  /** Commands may be sent only within {@link #use}. */
  public Worker worker() {
    return pooled.worker;
  }

  /**
   * Waits for the worker, and does the work with it, once.
   *
   * @param role {@link Role#CONTEXT} for a turn on the device, or {@link Role#BUILD}, which takes
   *     none
   */
  public <T> T use(Caller caller, Role role, DevicePool.Work<T> work) throws InterruptedException {
    var request = new Lease.Request(caller, role, Lease.Access.SHARED, null);
    try (var lease = new Lease(pool, request, clock.nanos())) {
      lease.dedicated = pooled;
      pool.acquire(lease);
      pooled.worker.sendDeferred();
      return work.with(lease);
    }
  }

  /**
   * Lets it run its tenant's executions again, or hold the next context. In a full pool it ends.
   */
  public void giveBack() {
    pool.giveBack(pooled);
  }
}
