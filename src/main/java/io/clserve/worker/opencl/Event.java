package io.clserve.worker.opencl;

import java.util.List;
import org.jocl.CL;

/** An enqueued command, with the device's own times for it. */
public final class Event extends Handle<Long> {
  Event(long handle) {
    super(handle, "clReleaseEvent", Direct::releaseEvent);
  }

  public void await() {
    ClException.check("clWaitForEvents", Direct.waitForEvent(handle()));
  }

  public long startNanos() {
    return Direct.profile(handle(), CL.CL_PROFILING_COMMAND_START);
  }

  public long endNanos() {
    return Direct.profile(handle(), CL.CL_PROFILING_COMMAND_END);
  }

  /** When it was queued and submitted, and when it started and ended. */
  public List<Long> times() {
    return List.of(
        Direct.profile(handle(), CL.CL_PROFILING_COMMAND_QUEUED),
        Direct.profile(handle(), CL.CL_PROFILING_COMMAND_SUBMIT),
        startNanos(),
        endNanos());
  }

  public long nanos() {
    return Math.max(0, endNanos() - startNanos());
  }
}
