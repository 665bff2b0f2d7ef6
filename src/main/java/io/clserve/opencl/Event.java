package io.clserve.opencl;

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

  public long nanos() {
    return Math.max(0, endNanos() - startNanos());
  }
}
