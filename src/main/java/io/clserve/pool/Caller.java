package io.clserve.pool;

import io.clserve.model.Tenant;
import java.time.Duration;

/**
 * Who wants a worker.
 *
 * @param patience how long it waits in a device's queue
 */
public record Caller(Tenant tenant, Duration patience, String requestId) {
  public Caller withPatience(Duration other) {
    return new Caller(tenant, other, requestId);
  }
}
