package io.clserve.server.pool;

import java.util.Locale;

/** What a worker does for its tenant. */
public enum Role {
  /** Runs executions that use no resident buffer. */
  RUN,
  /** Holds the tenant's resident buffers on the device. There is at most one. */
  HOME,
  /** Compiles. */
  BUILD,
  /** Holds one remote context, and serves nothing else. */
  CONTEXT;

  /** How many programs a tenant builds at a time, if that leaves half of the workers to others. */
  public static final int MAX_BUILDERS =
      Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 2, 8);

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
