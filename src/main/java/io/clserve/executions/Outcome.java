package io.clserve.executions;

import io.clserve.pool.Segment;

/** What some {@link Work} gave. It lies in shared memory, and is valid until it is closed. */
public interface Outcome extends AutoCloseable {
  Segment segment();

  @Override
  default void close() {
    segment().close();
  }
}
