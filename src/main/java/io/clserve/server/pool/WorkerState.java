package io.clserve.server.pool;

import java.util.Locale;

/** What a worker is doing, as the actuator and the metrics show it. */
public enum WorkerState {
  /** It has no tenant yet. */
  SPARE,
  IDLE,
  BUSY,
  BUILDING,
  /** The pool itself is using it: to free memory, to save its buffers, or for a test kernel. */
  TIDYING;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
