package io.clserve.executions;

import io.clserve.formats.Layout;
import io.clserve.pool.Segment;
import java.util.Map;

/** Whoever waits for an execution: a client on its connection, or a job. */
public interface Delivery {
  /** Refuses, before anything runs, outputs that could not be delivered. */
  default void requireDeliverable(Map<String, Layout> outputs, boolean keepsAny) {}

  /** Shared memory for converted inputs and for the outputs. */
  Segment room(long bytes) throws InterruptedException;

  /** Says that it is on the device. Both numbers count steps over all rounds. */
  default void progress(long done, long total) {}
}
