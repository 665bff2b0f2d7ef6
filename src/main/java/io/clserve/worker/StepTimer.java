package io.clserve.worker;

import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Status;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Event;
import io.clserve.worker.opencl.Memory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/**
 * Adds up the steps' times on the device, and reports progress as they end.
 *
 * <p>Profiling costs as much as a tiny kernel. So while steps are short, each one's last time
 * stands for its share of a batch of later steps, which go to a queue without profiling.
 */
final class StepTimer implements AutoCloseable {
  private static final int MAX_PENDING_EVENTS = 32;
  private static final long SHORT_NANOS = 200_000;

  /** NVIDIA's queue holds about 1,000. A full one blocks the {@link Rescuer}'s reads too. */
  private static final int MAX_BATCH_STEPS = 500;

  /** A request to pause or stop waits for what is enqueued: at most a batch, or one long step. */
  private static final long MAX_BATCH_NANOS = 40_000_000;

  private static final long MAX_PENDING_NANOS = MAX_BATCH_NANOS / 2;

  /** The most that a driver is taken to add between two steps. */
  private static final long GAP_NANOS = 50_000;

  private static final long NEVER_TIMED = Long.MAX_VALUE;

  private record Pending(Event event, int step, long stepsDone, long expectedNanos) {}

  private final CommandQueue timed;
  private final CommandQueue untimed;
  private final Status status;
  private final Deque<Pending> pending = new ArrayDeque<>();
  private final long[] totalNanos;
  private final long[] lastNanos;
  private final int[] untimedCounts;
  private final boolean[] hasBegun;
  private final long firstGuessNanos;
  private final boolean usesResident;
  private long stepsDone;
  private long pendingNanos;
  private long latestNanos;
  private long shortInARow;
  private long timedInARow;
  private boolean timing = true;
  private int untimedCount;
  private long expectedNanos;
  private long untimedSince;

  /**
   * @param wary whether a step that it has not timed yet may be long. Of such steps one runs and
   *     one waits, which keeps a GPU busy but costs a CPU driver some wake-ups
   */
  StepTimer(
      CommandQueue timed, CommandQueue untimed, Status status, Command.Run run, boolean wary) {
    int steps = run.steps().size();
    usesResident = run.usesResident();
    this.timed = timed;
    this.untimed = untimed;
    this.status = status;
    totalNanos = new long[steps];
    lastNanos = new long[steps];
    untimedCounts = new int[steps];
    hasBegun = new boolean[steps];
    firstGuessNanos = wary ? MAX_PENDING_NANOS / 2 : 0;
    Arrays.fill(lastNanos, NEVER_TIMED);
  }

  /** The queue for a step's command. The other queue is then idle. */
  CommandQueue queueFor(int step) {
    if (!timing
        && (untimedCount == MAX_BATCH_STEPS
            || expectedNanos >= MAX_BATCH_NANOS
            || lastNanos[step] >= SHORT_NANOS)) {
      endUntimed();
    } else if (timing && maySkipTiming(step)) {
      awaitPending();
      timing = !maySkipTiming(step);
      untimedSince = System.nanoTime();
    }
    if (timing) {
      timedInARow++;
      return timed;
    }
    untimedCount++;
    expectedNanos += lastNanos[step];
    untimedCounts[step]++;
    return untimed;
  }

  private boolean maySkipTiming(int step) {
    return lastNanos[step] < SHORT_NANOS
        && timedInARow >= lastNanos.length
        && shortInARow >= Math.max(lastNanos.length, MAX_PENDING_EVENTS);
  }

  /** Whether the last queue that it gave has profiling. */
  boolean isTiming() {
    return timing;
  }

  /** Takes over the event of a step's command, and waits until there is room for another. */
  void add(int step, Event event) {
    if (!timing) {
      event.close();
      return;
    }
    while (hasBegun[step] && lastNanos[step] == NEVER_TIMED) {
      awaitOldest();
    }
    hasBegun[step] = true;
    long expected =
        lastNanos[step] == NEVER_TIMED ? Math.max(latestNanos, firstGuessNanos) : lastNanos[step];
    pending.add(new Pending(event, step, stepsDone + 1, expected));
    pendingNanos += expected;
    while (pending.size() > MAX_PENDING_EVENTS || pendingNanos >= MAX_PENDING_NANOS) {
      awaitOldest();
    }
  }

  /** Counts a step, whether or not it had a command. */
  void countStep() {
    stepsDone++;
    if (timing && pending.isEmpty()) {
      status.setStepsDone(stepsDone);
    }
  }

  long stepsDone() {
    return stepsDone;
  }

  /**
   * Reads memory once all steps so far have ended. Steps between such reads tend to depend on their
   * data, so they are all timed unless there are many.
   */
  void read(Memory from, MemorySegment to) {
    endUntimed();
    if (usesResident) {
      // Not to hold up the Rescuer.
      awaitPending();
    }
    try (Event read = timed.read(from, 0, to)) {
      read.await();
    }
    awaitPending();
    shortInARow = 0;
  }

  /** Waits for the steps without profiling, so that the other queue can follow them. */
  void endUntimed() {
    if (timing) {
      return;
    }
    timing = true;
    untimed.finish();
    long elapsed = System.nanoTime() - untimedSince;
    double scale = (double) elapsed / Math.max(1, expectedNanos);
    // Steps whose work depends on their data can grow. Then the host's clock counts.
    if (elapsed > expectedNanos + GAP_NANOS * untimedCount) {
      shortInARow = 0;
    } else {
      scale = Math.min(scale, 1);
    }
    for (int step = 0; step < lastNanos.length; step++) {
      totalNanos[step] += Math.round(scale * untimedCounts[step] * lastNanos[step]);
    }
    Arrays.fill(untimedCounts, 0);
    untimedCount = 0;
    expectedNanos = 0;
    timedInARow = 0;
    status.setStepsDone(stepsDone);
  }

  private void awaitPending() {
    while (!pending.isEmpty()) {
      awaitOldest();
    }
  }

  private void awaitOldest() {
    Pending oldest = pending.remove();
    pendingNanos -= oldest.expectedNanos;
    try (Event event = oldest.event) {
      event.await();
      long nanos = event.nanos();
      totalNanos[oldest.step] += nanos;
      latestNanos = nanos;
      // A batch is shared out by these, so none may be 0.
      lastNanos[oldest.step] = Math.max(1, nanos);
      shortInARow = nanos < SHORT_NANOS ? shortInARow + 1 : 0;
      status.setStepsDone(oldest.stepsDone);
    }
  }

  /** Waits for all steps, and returns each one's time over all rounds. */
  List<Long> await() {
    awaitPending();
    return Arrays.stream(totalNanos).boxed().toList();
  }

  @Override
  public void close() {
    pending.forEach(each -> each.event.close());
  }
}
