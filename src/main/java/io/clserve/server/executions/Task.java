package io.clserve.server.executions;

import java.util.List;
import java.util.Optional;

/** An accepted request, which can run for a waiting client or as a job. */
public interface Task extends AutoCloseable {
  /** What its progress counts up to. */
  long total();

  /**
   * Takes, before it runs, the checkpoints that it gave its sink before a restart, oldest first.
   */
  default void resume(List<byte[]> checkpoints) {}

  /** An interrupt cancels it. */
  TaskResult run(ResultSink sink) throws InterruptedException;

  /**
   * What it has found so far, if it is of a kind that can tell. Any thread may ask. Once it is
   * closed, it has nothing.
   */
  default Optional<TaskResult> partial(ResultSink sink) throws InterruptedException {
    return Optional.empty();
  }

  /**
   * Asks it to end early and still succeed, after its present outermost round or variant. Any
   * thread may ask, at any time, and does not wait.
   */
  void stop();

  /** Calls back to cancel it, unless that would now lose a resident buffer. Any thread may ask. */
  default void cancelIfSafe(Runnable cancel) {
    cancel.run();
  }

  @Override
  void close();
}
