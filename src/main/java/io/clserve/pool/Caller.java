package io.clserve.pool;

import io.clserve.model.Tenant;
import java.time.Duration;

/**
 * Who wants a worker.
 *
 * @param patience how long it waits in a device's queue
 * @param alone whether it is timing a kernel, and so wants the device to itself
 */
public record Caller(Tenant tenant, Duration patience, String requestId, boolean alone) {
  public Caller(Tenant tenant, Duration patience, String requestId) {
    this(tenant, patience, requestId, false);
  }

  public Caller withAlone(boolean wanted) {
    return new Caller(tenant, patience, requestId, wanted);
  }

  public Caller withPatience(Duration other) {
    return new Caller(tenant, other, requestId, alone);
  }
}
