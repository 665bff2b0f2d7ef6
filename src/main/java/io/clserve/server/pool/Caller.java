package io.clserve.server.pool;

import io.clserve.shared.model.Tenant;

/** The request on whose behalf something is done. */
public record Caller(Tenant tenant, Deadline deadline, String requestId) {
  public Caller withoutDeadline() {
    return new Caller(tenant, Deadline.none(), requestId);
  }

  /** With a whole deadline again, for the next part of a request that takes many turns. */
  public Caller renewed() {
    return new Caller(tenant, deadline.renewed(), requestId);
  }
}
