package io.clserve.pool;

/** The resident buffers in a worker. */
public interface Occupant {
  boolean isEmpty();

  /** Moves them to the host so that the worker can retire, and says whether all found room. */
  boolean moveOut(Worker worker) throws InterruptedException;
}
