package io.clserve.shared.protocol;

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
  private static final int PAUSE = 32;

  // The values at STOP.
  private static final long AFTER_ROUND = 1;
  private static final long AFTER_LAUNCH = 2;

  private final MemorySegment page;

  public Status(MemorySegment page) {
    this.page = page;
  }

  public void reset() {
    page.asSlice(0, PAUSE + Long.BYTES).fill((byte) 0);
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

  /** Asks the run to end before its next outermost round. */
  public void askToStop() {
    set(STOP, AFTER_ROUND);
  }

  /** Asks the run to end before its next step. That is a request to stop too. */
  public void askToAbort() {
    set(STOP, AFTER_LAUNCH);
  }

  /** Asks the run to answer {@link Reply.Paused} before its next step. */
  public void askToPause() {
    set(PAUSE, 1);
  }

  public boolean isAskedToStop() {
    return get(STOP) != 0;
  }

  public boolean isAskedToAbort() {
    return get(STOP) == AFTER_LAUNCH;
  }

  public boolean isAskedToPause() {
    return get(PAUSE) != 0;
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
