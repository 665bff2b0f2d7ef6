package io.clserve.server.pool;

import io.clserve.server.process.Worker;
import java.io.IOException;

/** Starts the workers of one device. */
interface WorkerFactory {
  /** Blocks until the worker has its context. */
  Worker start() throws IOException, InterruptedException;
}
