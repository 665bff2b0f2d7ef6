package io.clserve.server.pool;

import io.clserve.server.process.Worker;

/** The resident buffers in a worker. */
public interface Evictable {
  boolean isEmpty();

  /** Moves them to the host so that the worker can retire, and says whether all found room. */
  boolean moveOut(Worker worker) throws InterruptedException;
}
