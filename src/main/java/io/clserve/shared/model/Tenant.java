package io.clserve.shared.model;

/** Whoever a key or token names. Tenants share no worker, shared memory, cache entry or id. */
public record Tenant(String name) {
  /** Every caller of a service that runs without keys. */
  public static final Tenant DEFAULT = new Tenant("default");

  /** The server itself, while it warms up. No key's tenant can have a slash in its name. */
  public static final Tenant WARM_UP = new Tenant("clserve/warm-up");
}
