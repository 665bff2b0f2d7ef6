package io.clserve.worker;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.clserve.opencl.ClException;
import io.clserve.opencl.CommandQueue;
import io.clserve.opencl.Context;
import io.clserve.opencl.Event;
import io.clserve.opencl.Kernel;
import io.clserve.protocol.Bytes;
import io.clserve.protocol.Command;
import io.clserve.protocol.Operation;
import io.clserve.protocol.Reply;
import io.clserve.protocol.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Enqueues the steps of a run, round after round, and adds up their times on the device.
 *
 * <p>Profiling costs as much as a tiny kernel. So while steps are tiny and no condition ends them,
 * one timed round stands for the next {@link #UNTIMED_STEPS} steps, which go to a queue without
 * profiling.
 */
final class Rounds implements AutoCloseable {
  private static final int MAX_PENDING_EVENTS = 32;
  private static final long TINY_NANOS = 50_000;
  private static final int UNTIMED_STEPS = 2000;

  private record Timed(Event event, int step, long round) {}

  private record Prepared(Operation.Launch launch, Kernel kernel, CommandQueue.Range range) {}

  private final Binder binder;
  private final CommandQueue queue;
  private final CommandQueue untimed;
  private final LoadedPrograms programs;
  private final Status status;
  private final List<Stored> stored;
  private final Arena arena = Arena.ofConfined();
  private final Deque<Timed> pending = new ArrayDeque<>();

  private final IdentityHashMap<Kernel, Prepared> bound = new IdentityHashMap<>();
  private @Nullable Prepared[] prepared = new Prepared[0];
  private long[] totalNanos = new long[0];
  private long[] lastNanos = new long[0];

  private boolean anyEnqueued;
  private long tinyInARow;
  private long roundsDone;

  Rounds(
      Context context,
      CommandQueue queue,
      CommandQueue untimed,
      LoadedPrograms programs,
      Status status,
      List<Stored> stored) {
    this.binder = new Binder(context, index -> stored.get(index).memory());
    this.queue = queue;
    this.untimed = untimed;

    this.programs = programs;
    this.status = status;
    this.stored = stored;
  }

  /** Returns the number of rounds, the last of which may still be running. */
  long enqueue(Command.Run run) {
    prepare(run.steps());
    status.start();
    try {
      return enqueueRounds(run);
    } catch (Refusal refusal) {
      if (!anyEnqueued) {
        status.withdraw();
      }
      throw refusal;
    }
  }

  private long enqueueRounds(Command.Run run) {
    int steps = run.steps().size();
    while (roundsDone < run.rounds()) {
      enqueueRound(run, true);
      if (run.condition() != null) {
        if (!holds(run.condition())) {
          break;
        }
      } else if (tinyInARow >= Math.max(steps, MAX_PENDING_EVENTS) && roundsDone < run.rounds()) {
        runUntimed(run, Math.min(Math.ceilDiv(UNTIMED_STEPS, steps), run.rounds() - roundsDone));
      }
    }
    return roundsDone;
  }

  private void enqueueRound(Command.Run run, boolean timed) {
    for (int step = 0; step < run.steps().size(); step++) {
      enqueue(run.steps().get(step), step, timed);
    }
    roundsDone++;
  }

  private void runUntimed(Command.Run run, long rounds) {
    awaitPending();
    long start = System.nanoTime();
    try {
      for (long round = 0; round < rounds; round++) {
        enqueueRound(run, false);
      }
    } finally {
      untimed.finish();
    }
    long roundNanos = (System.nanoTime() - start) / rounds;
    double scale = (double) roundNanos / Math.max(1, Arrays.stream(lastNanos).sum());
    // Steps whose work depends on their data can stop being tiny. Then the host's clock counts.
    if (roundNanos > TINY_NANOS * lastNanos.length) {
      tinyInARow = 0;
    } else {
      scale = Math.min(scale, 1);
    }
    for (int step = 0; step < lastNanos.length; step++) {
      totalNanos[step] += Math.round(scale * lastNanos[step] * rounds);
    }
  }

  private void prepare(List<Operation> steps) {
    prepared = new Prepared[steps.size()];
    totalNanos = new long[steps.size()];
    lastNanos = new long[steps.size()];

    for (int step = 0; step < steps.size(); step++) {
      if (steps.get(step) instanceof Operation.Launch launch && !launch.size().isEmpty()) {
        prepared[step] =
            new Prepared(
                launch,
                programs.kernel(launch.program(), launch.kernel(), step),
                new CommandQueue.Range(launch.size(), arena));
      }
    }
  }

  private void enqueue(Operation operation, int step, boolean timed) {
    stopIfAsked();
    Prepared launch = prepared[step];
    if (launch != null) {
      launch(launch, step, timed);
    } else if (operation instanceof Operation.Fill(int storage, Bytes pattern)
        && stored.get(storage).bytes() > 0) {
      Event filled =
          (timed ? queue : untimed)
              .fill(stored.get(storage).memory(), pattern.array(), 0, stored.get(storage).bytes());
      if (timed) {
        pending.add(new Timed(filled, step, roundsDone));
      } else {
        filled.close();
      }
    }
    anyEnqueued = true;
    if (pending.size() > MAX_PENDING_EVENTS) {
      awaitOldest();
    }
  }

  @SuppressWarnings("ReferenceEquality") // The same step again, not an equal one.
  private void launch(Prepared launch, int step, boolean timed) {
    if (bound.put(launch.kernel, launch) != launch) {
      binder.bind(launch.kernel, launch.launch.arguments(), step);
    }
    try {
      if (timed) {
        pending.add(new Timed(queue.launchTimed(launch.kernel, launch.range), step, roundsDone));
      } else {
        untimed.launch(launch.kernel, launch.range);
      }
    } catch (ClException e) {
      throw Binder.notLaunched(e, step);
    }
  }

  private boolean holds(Command.Condition condition) {
    try (var round = Arena.ofConfined()) {
      MemorySegment first = round.allocate(JAVA_LONG);
      try (Event read =
          queue.read(
              stored.get(condition.storage()).memory(), 0, first.asSlice(0, condition.bytes()))) {
        read.await();
      }
      awaitPending();
      return (first.get(JAVA_LONG, 0) & condition.mask()) != 0;
    }
  }

  private void awaitPending() {
    while (!pending.isEmpty()) {
      awaitOldest();
    }
  }

  private void awaitOldest() {
    Timed timed = pending.remove();
    try (Event event = timed.event) {
      event.await();
      long nanos = event.nanos();
      totalNanos[timed.step] += nanos;
      lastNanos[timed.step] = nanos;

      tinyInARow = nanos < TINY_NANOS ? tinyInARow + 1 : 0;
      status.setStepsDone(timed.round * prepared.length + timed.step + 1);
    }
  }

  private void stopIfAsked() {
    if (status.isAskedToStop()) {
      throw new Refusal(Reply.Fault.STOPPED, "", -1);
    }
  }

  /** Waits for all steps, and returns each one's time over all rounds. */
  List<Long> await() {
    awaitPending();

    return Arrays.stream(totalNanos).boxed().toList();
  }

  @Override
  public void close() {
    pending.forEach(timed -> timed.event.close());
    binder.close();
    arena.close();
  }
}
