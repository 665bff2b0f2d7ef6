package io.clserve.protocol;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * A page of shared memory where a worker says how far its run is. The server reads it while it
 * waits, and after the worker's death, at no cost to a short run.
 */
public final class Status {
  public static final int BYTES = 4096;
  private static final int STARTED_NANOS = 0;
  private static final int FINISHED = 8;
  private static final int STEPS_DONE = 16;
  private static final int STOP = 24;

  private final MemorySegment page;

  public Status(MemorySegment page) {
    this.page = page;
  }

  public void reset() {
    page.asSlice(0, STOP + Long.BYTES).fill((byte) 0);
  }

  /**
   * Says that kernels may run from now on. {@link System#nanoTime} is one clock for all processes.
   */
  public void start() {
    set(STARTED_NANOS, System.nanoTime());
  }

  /** Takes back {@link #start}, for a run that ended before the driver took any of it. */
  public void withdraw() {
    set(STARTED_NANOS, 0);
  }

  /** Says that no kernel is running any more. */
  public void finish() {
    set(FINISHED, 1);
  }

  public boolean hasStarted() {
    return get(STARTED_NANOS) != 0;
  }

  /** How long kernels have been running, or 0 if none is. */
  public long runningNanos() {
    return hasStarted() && get(FINISHED) == 0 ? System.nanoTime() - get(STARTED_NANOS) : 0;
  }

  public void setStepsDone(long steps) {
    set(STEPS_DONE, steps);
  }

  public long stepsDone() {
    return get(STEPS_DONE);
  }

  public void askToStop() {
    set(STOP, 1);
  }

  public boolean isAskedToStop() {
    return get(STOP) != 0;
  }

  private void set(int offset, long value) {
    page.set(JAVA_LONG, offset, value);
    VarHandle.fullFence();
  }

  private long get(int offset) {
    VarHandle.acquireFence();
    return page.get(JAVA_LONG, offset);
  }
}
