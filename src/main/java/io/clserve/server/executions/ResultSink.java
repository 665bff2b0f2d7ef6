package io.clserve.server.executions;

import io.clserve.server.formats.Layout;
import io.clserve.server.memory.Segment;
import java.util.Map;
import java.util.function.Supplier;

/** Whoever waits for an execution: a client on its connection, or a job. */
public interface ResultSink {
  /** Refuses, before anything runs, outputs that could not be delivered. */
  default void requireDeliverable(Map<String, Layout> outputs, boolean keepsAny) {}

  /** Shared memory for converted inputs and for the outputs. */
  Segment resultSegment(long bytes) throws InterruptedException;

  /** Says that it is on the device. Both numbers count steps over all rounds. */
  default void progress(long done, long total) {}

  /** Says whether the server or a device is now working on it, as opposed to it waiting. */
  default void busy(boolean isBusy) {}

  /** Offers a finished part of the work, for {@link Task#resume} after a restart. */
  default void checkpoint(Supplier<byte[]> finished) {}
}
