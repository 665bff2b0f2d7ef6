package io.clserve.server.executions;

import io.clserve.server.memory.Segment;

/** What some {@link Task} gave. It lies in shared memory, and is valid until it is closed. */
public interface TaskResult extends AutoCloseable {
  Segment segment();

  @Override
  default void close() {
    segment().close();
  }
}
