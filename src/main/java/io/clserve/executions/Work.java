package io.clserve.executions;

/** An accepted request, which can run for a waiting client or as a job. */
public interface Work extends AutoCloseable {
  /** What its progress counts up to. */
  long total();

  /** An interrupt cancels it. */
  Outcome run(Delivery delivery) throws InterruptedException;

  @Override
  void close();
}
