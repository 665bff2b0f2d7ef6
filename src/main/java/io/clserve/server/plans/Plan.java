package io.clserve.server.plans;

import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Operation;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Storage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An execution that has been checked in full.
 *
 * @param stepCount what its progress counts up to: the steps over all rounds
 * @param outputs the buffers to send back, by the name that they get in the answer
 * @param kept those to leave on the device instead
 */
public record Plan(
    List<BoundBuffer> buffers,
    List<Operation> steps,
    StepTree tree,
    long rounds,
    long stepCount,
    Collection<Command.Load> programs,
    Command.@Nullable Condition condition,
    Map<String, BoundBuffer> outputs,
    Map<String, BoundBuffer> kept,
    Set<String> warnings) {
  /** For another run of the same request. */
  public Plan copy() {
    return with(buffers.stream().map(BoundBuffer::copy).toList(), new LinkedHashSet<>(warnings));
  }

  /** The same over copies of its buffers, in their order, and with other warnings. */
  public Plan with(List<BoundBuffer> copies, Set<String> newWarnings) {
    for (BoundBuffer bound : buffers) {
      if (bound.swapGroup.size() > 1) {
        copies.get(bound.index).swapGroup =
            bound.swapGroup.stream().map(each -> copies.get(each.index)).toList();
      }
    }
    return new Plan(
        copies,
        steps,
        tree,
        rounds,
        stepCount,
        programs,
        condition,
        among(copies, outputs),
        among(copies, kept),
        newWarnings);
  }

  private static Map<String, BoundBuffer> among(
      List<BoundBuffer> copies, Map<String, BoundBuffer> named) {
    var copied = new LinkedHashMap<String, BoundBuffer>();
    named.forEach((name, bound) -> copied.put(name, copies.get(bound.index)));
    return copied;
  }

  public Command.Run command(List<Storage> storage, boolean timed) {
    return new Command.Run(storage, steps, rounds, condition, timed);
  }

  /** The buffer that another's name stands for after a run's swaps. */
  public BoundBuffer after(Reply.Ran ran, BoundBuffer named) {
    if (named.swapGroup.size() == 1) {
      return named;
    }
    int origin = ran.flow().origins().get(named.index);
    return named.swapGroup.stream().filter(each -> each.index == origin).findFirst().orElseThrow();
  }

  /** The buffers that the kept names can end on. */
  public List<BoundBuffer> mayBeKept() {
    return kept.values().stream().flatMap(bound -> bound.swapGroup.stream()).distinct().toList();
  }

  public List<StepTime> stepTimes(Reply.Ran ran) {
    return stepTimes(ran, StepTree.TOP);
  }

  private List<StepTime> stepTimes(Reply.Ran ran, int parent) {
    var times = new ArrayList<StepTime>();
    for (int step : tree.children(parent)) {
      if (steps.get(step) instanceof Operation.Loop) {
        List<StepTime> body = stepTimes(ran, step);
        long nanos = body.stream().mapToLong(StepTime::nanos).sum();
        times.add(new StepTime(nanos, ran.flow().loopRounds().get(step), body));
      } else {
        times.add(new StepTime(ran.stepNanos().get(step), null, List.of()));
      }
    }
    return times;
  }

  /** Where a run was stopped, unless its count of rounds says all. */
  public Optional<String> stopWarning(Reply.Ran ran) {
    int unreached = ran.flow().unreached();
    if (ran.flow().ending() != Reply.Ending.STOPPED) {
      return Optional.empty();
    }
    if (unreached == 0) {
      return Optional.of(
          "It was stopped before its first step, so no kernel has written the outputs.");
    }
    if (hasSeveralOutermostLoops()) {
      int loop = ran.rounds() == 0 ? unreached : tree.root(unreached - 1);
      return Optional.of(
          "It was stopped in step %s, after %d rounds of that loop. The steps before it have run, and none after it."
              .formatted(Problem.stepNumber(tree.path(loop)), ran.rounds()));
    }
    return unreached == steps.size()
        ? Optional.empty()
        : Optional.of(
            "It was stopped before step %s, so that step and those after it did not run."
                .formatted(Problem.stepNumber(tree.path(unreached))));
  }

  private boolean hasSeveralOutermostLoops() {
    return rounds == 1
        && condition == null
        && tree.children(StepTree.TOP).stream()
                .map(steps::get)
                .filter(Operation.Loop.class::isInstance)
                .count()
            > 1;
  }

  /** Its own warnings, and those of a run. */
  public List<String> warningsAfter(Reply.Ran ran, Limits limits) {
    var all = new ArrayList<>(warnings);
    for (BoundBuffer bound : buffers) {
      if (ran.overrun().contains(bound.index)) {
        all.add(
            "A kernel wrote past the end of %s'%s' (%d bytes, shape %s). Compare 'global' with its length, or check bounds in the kernel."
                .formatted(
                    bound.swapGroup.size() > 1 ? "the buffer that began as " : "",
                    bound.name,
                    bound.bytes(),
                    bound.layout().shape()));
      }
      BoundBuffer now = after(ran, bound);
      if (bound.resident != null
          && !now.equals(bound)
          && !outputs.containsValue(bound)
          && !kept.containsValue(bound)) {
        all.add(
            "After the swaps, '%s' stands for the buffer that began as '%s', and no longer for its resident buffer. List it in 'keep' to get the id of what it now holds."
                .formatted(bound.name, now.name));
      }
    }
    for (int step : ran.flow().reachedMax()) {
      var loop = (Operation.While) steps.get(step);
      all.add(
          "Step %s: the 'while' loop reached its 'max' of %s rounds, and '%s' was still not zero."
              .formatted(
                  Problem.stepNumber(tree.path(step)),
                  loop.max().isConstant()
                      ? loop.max().bindConstants().value()
                      : loop.max().expression(),
                  buffers.get(loop.condition().storage()).name));
    }
    stopWarning(ran).ifPresent(all::add);
    if (ran.stdout().contains("printf format string error")) {
      all.add(
          "The driver reports a printf format string error, and has dropped the rest of that text."
              + " OpenCL's printf has no z, ll or *, and a vector needs a length, as in %v4hlf.");
    }
    if (ran.stdoutCut()) {
      all.add(
          "The printf output was cut at %d bytes (clserve.limits.stdout-size)."
              .formatted(limits.stdoutSize().toBytes()));
    }
    return all;
  }
}
