package io.clserve.sweeps;

import io.clserve.executions.Delivery;
import io.clserve.model.Tenant;
import io.clserve.pool.Segment;
import io.clserve.pool.SharedMemory;
import java.time.Duration;

/** Shared memory for a sweep's own use, which its caller never sees. */
record Scratch(SharedMemory budget, Tenant tenant, Duration patience) implements Delivery {
  @Override
  public Segment room(long bytes) throws InterruptedException {
    return budget.take(tenant, bytes, patience);
  }
}
