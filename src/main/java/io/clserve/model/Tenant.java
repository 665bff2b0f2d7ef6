package io.clserve.model;

/** Whoever a key or token names. Tenants share no worker, shared memory, cache entry or id. */
public record Tenant(String name) {
  /** Every caller of a service that runs without keys. */
  public static final Tenant DEFAULT = new Tenant("default");
}
