package io.clserve.worker;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Scope;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.LoopRange;
import io.clserve.shared.protocol.Operation;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Takes a run through its steps: its own rounds, and the loops among them. Its place is in its
 * fields, so it can leave off before any step and go on later.
 */
final class Rounds {
  private static final int WHOLE_RUN = -1;

  /** The variable of a {@code for} loop, and the values that it takes. */
  private record Counter(String name, Scope.Variable variable, LoopRange range) {}

  /** A loop that has begun, and has not ended. Its body follows its step. */
  private static final class OpenLoop {
    final int step;
    final int end;
    final long rounds;
    final Command.@Nullable Condition condition;
    final @Nullable Counter counter;
    long begun;

    OpenLoop(
        int step,
        int length,
        long rounds,
        Command.@Nullable Condition condition,
        @Nullable Counter counter) {
      this.step = step;
      this.end = step + 1 + length;
      this.rounds = rounds;
      this.condition = condition;
      this.counter = counter;
    }
  }

  private final Command.Run run;
  private final StorageTable storage;
  private final StepTimer timer;
  private final Status status;
  private final Scope variables = new Scope();
  private final List<OpenLoop> open = new ArrayList<>();
  private final Set<Integer> reachedMax = new TreeSet<>();
  private final long[] loopRounds;

  /**
   * How many loops are open in an outermost round: the run itself, and perhaps one of its steps.
   */
  private final int outermostDepth;

  private int next;
  private int current;
  private boolean hasEnqueued;
  private long outermostRounds;
  private int roundsPastStop;
  private Reply.Ending ending = Reply.Ending.COMPLETE;
  private int unreached;

  Rounds(Command.Run run, StorageTable storage, StepTimer timer, Status status) {
    this.run = run;
    this.storage = storage;
    this.timer = timer;
    this.status = status;
    loopRounds = new long[run.steps().size()];
    unreached = loopRounds.length;
    boolean repeats = run.rounds() != 1 || run.condition() != null;
    outermostDepth =
        repeats || run.steps().stream().noneMatch(Operation.Loop.class::isInstance) ? 1 : 2;
    enter(new OpenLoop(WHOLE_RUN, loopRounds.length, run.rounds(), run.condition(), null));
  }

  /**
   * Enqueues steps, and says whether the run has come to its end rather than to a pause. The last
   * steps may still be running.
   */
  boolean enqueue(DeviceSteps device, boolean mayPause) {
    try {
      var actions = new Runnable[loopRounds.length];
      for (current = 0; current < actions.length; current++) {
        actions[current] = prepare(current, device);
      }
      if (open.getFirst().begun == 0) {
        // The clock starts after this, so that no time-out stops a run before its first step.
        betweenRounds(open.getFirst());
      }
      status.start();
      return advance(actions, mayPause);
    } catch (ExpressionException e) {
      throw refusal(Reply.Fault.INVALID_ARGUMENT, e.getMessage(), null);
    } catch (Problem problem) {
      throw refusal(
          problem.code() == Code.INVALID_WORK_SIZE
              ? Reply.Fault.INVALID_WORK_SIZE
              : Reply.Fault.INVALID_ARGUMENT,
          problem.detail(),
          (String) problem.body().get("argument"));
    } catch (Refusal refusal) {
      throw refusal(refusal.reply().fault(), refusal.reply().message(), null);
    } finally {
      timer.endUntimed();
    }
  }

  private boolean advance(Runnable[] actions, boolean mayPause) {
    boolean hasAdvanced = false;
    while (!open.isEmpty()) {
      OpenLoop loop = open.getLast();
      if (next == loop.end) {
        betweenRounds(loop);
      } else if (status.isAskedToAbort()) {
        endEarly(Reply.Ending.ABORTED, next);
      } else if (mayPause && hasAdvanced && status.isAskedToPause()) {
        return false;
      } else {
        current = next++;
        actions[current].run();
        hasAdvanced = true;
      }
    }
    return true;
  }

  private Refusal refusal(Reply.Fault fault, String message, @Nullable String argument) {
    if (!hasEnqueued) {
      status.withdraw();
    }
    var values = new LinkedHashMap<String, Long>();
    for (OpenLoop loop : open) {
      if (loop.counter != null) {
        values.put(loop.counter.name, loop.counter.range.at(loop.begun - 1));
      }
    }
    return new Refusal(new Reply.Failed(fault, message, current, argument, values));
  }

  private Runnable prepare(int step, DeviceSteps device) {
    return switch (run.steps().get(step)) {
      case Operation.Launch launch -> onDevice(device.launch(launch, step, variables), step);
      case Operation.VaryingLaunch launch -> onDevice(device.launch(launch, step, variables), step);
      case Operation.Fill fill -> onDevice(new DeviceStep.Fill(fill, storage, variables), step);
      case Operation.Copy copy -> onDevice(new DeviceStep.Copy(copy, storage, variables), step);
      case Operation.Swap(int first, int second) ->
          () -> {
            storage.swap(first, second);
            timer.countStep();
          };
      case Operation.For loop -> forLoop(loop, step);
      case Operation.While loop -> whileLoop(loop, step);
    };
  }

  private Runnable onDevice(DeviceStep prepared, int step) {
    prepared.check();
    return () -> {
      hasEnqueued |= prepared.enqueue(timer, step);
      timer.countStep();
    };
  }

  private Runnable forLoop(Operation.For loop, int step) {
    Evaluator from = loop.from().bind(variables);
    Evaluator to = loop.to().bind(variables);
    Evaluator by = loop.by().bind(variables);
    Scope.Variable variable = variables.variable(loop.variable());
    return () -> {
      var counter = new Counter(loop.variable(), variable, LoopRange.of(from, to, by));
      enter(new OpenLoop(step, loop.length(), counter.range.rounds(), null, counter));
    };
  }

  private Runnable whileLoop(Operation.While loop, int step) {
    Evaluator max = loop.max().bind(variables);
    return () -> enter(new OpenLoop(step, loop.length(), max.size(), loop.condition(), null));
  }

  /** A loop starts as if a round had just ended. */
  private void enter(OpenLoop loop) {
    open.addLast(loop);
    next = loop.end;
  }

  /** Leaves the innermost loop, stops the run, or begins the next round. */
  private void betweenRounds(OpenLoop loop) {
    if (open.size() == outermostDepth) {
      outermostRounds = loop.begun;
    }
    if (loop.begun > 0 && loop.condition != null && !holds(loop.condition)) {
      open.removeLast();
    } else if (loop.begun == loop.rounds) {
      open.removeLast();
      if (loop.begun > 0 && loop.condition != null && loop.step != WHOLE_RUN) {
        reachedMax.add(loop.step);
      }
    } else if (open.size() <= outermostDepth && stopsHere()) {
      endEarly(Reply.Ending.STOPPED, loop.begun == 0 ? Math.max(0, loop.step) : loop.end);
    } else {
      if (loop.counter != null) {
        loop.counter.variable.set(loop.counter.range.at(loop.begun));
      }
      if (loop.step != WHOLE_RUN) {
        loopRounds[loop.step]++;
      }
      loop.begun++;
      next = loop.step + 1;
    }
  }

  /**
   * A run that swaps resident buffers goes on for the few rounds that bring them back under their
   * names, so that the same request can follow it.
   */
  private boolean stopsHere() {
    return status.isAskedToStop()
        && (storage.hasResidentsInPlace() || roundsPastStop++ >= storage.swappedCount());
  }

  private void endEarly(Reply.Ending how, int firstUnreached) {
    ending = how;
    unreached = firstUnreached;
    open.clear();
  }

  private boolean holds(Command.Condition condition) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment first = arena.allocate(JAVA_LONG);
      timer.read(storage.at(condition.storage()).memory(), first.asSlice(0, condition.bytes()));
      return (first.get(JAVA_LONG, 0) & condition.mask()) != 0;
    }
  }

  /** The rounds of the last outermost loop that have been enqueued whole. */
  long rounds() {
    return outermostRounds;
  }

  Reply.Ending ending() {
    return ending;
  }

  Reply.Flow flow() {
    return new Reply.Flow(
        timer.stepsDone(),
        Arrays.stream(loopRounds).boxed().toList(),
        List.copyOf(reachedMax),
        storage.origins(),
        ending,
        unreached);
  }
}
