package io.clserve.server.pool;

/** The time and the timer of a pool. Tests move their own by hand. */
interface Clock {
  /** As {@link System#nanoTime}. */
  long nanos();

  void schedule(Runnable task, long delayNanos);
}
