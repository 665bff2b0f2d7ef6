package io.clserve.server.sweeps;

import io.clserve.server.devices.Device;
import io.clserve.server.executions.Executions;
import io.clserve.server.executions.PreparedRun;
import io.clserve.server.executions.RunInputs;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.pool.Caller;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Builds, verifies and times single variants of a sweep, on as many threads as it has devices. */
final class VariantRunner {
  /** These say nothing about a variant, so a ranking without it would mislead. */
  private static final Set<Code> ENDS_THE_SWEEP =
      Set.of(Code.OVERLOADED, Code.REPLICA_UNAVAILABLE, Code.OUTCOME_UNKNOWN);

  private final Executions executions;
  private final SweepPlan plan;
  private final Caller caller;
  private final RunInputs inputs;
  private final SweepMemory memory;
  private final Verifier verifier;
  private final Consumer<String> warn;
  private final long startNanos = System.nanoTime();

  /** Timed runs on a CPU write-lock it, since builds and other variants would take their cores. */
  private final ReadWriteLock cores = new ReentrantReadWriteLock(true);

  private volatile boolean hasFitted;

  VariantRunner(
      Executions executions,
      SweepPlan plan,
      Caller caller,
      RunInputs inputs,
      SweepMemory memory,
      Verifier verifier,
      Consumer<String> warn) {
    this.executions = executions;
    this.plan = plan;
    this.caller = caller;
    this.inputs = inputs;
    this.memory = memory;
    this.verifier = verifier;
    this.warn = warn;
  }

  void build(long index) throws InterruptedException {
    Variant variant = plan.variant(index);
    requireTime();
    holding(
        cores.readLock(),
        () -> {
          try {
            var _ =
                executions.build(
                    caller.renewed(), plan.execution(variant), plan.devices().of(variant, 0));
          } catch (Problem problem) {
            throw Row.brief(problem);
          }
        });
  }

  /** Makes the unvaried execution's outputs the reference, if it runs. */
  void runUnvaried() throws InterruptedException {
    try (PreparedRun run =
        prepare(plan.execution(Variant.NONE), plan.devices().of(Variant.NONE, 0))) {
      String overrun = runOnce(run, plan.devices().of(Variant.NONE, 0));
      if (overrun == null) {
        verifier.adopt(run, Verifier.Basis.EXECUTION);
      } else {
        warn.accept("The unvaried execution is not the reference. " + overrun);
      }
    } catch (Problem problem) {
      if (ENDS_THE_SWEEP.contains(problem.code())) {
        throw problem;
      }
      warn.accept(
          "The unvaried execution does not run, so it is not the reference. "
              + Row.brief(problem).detail());
    }
  }

  /**
   * Runs the candidate of an interrupted vote again, since its outputs were not stored. If that
   * fails, the next variant becomes the candidate.
   */
  void runCandidate(long index, Verifier.Standing standing) throws InterruptedException {
    Variant variant = plan.variant(index);
    try {
      Device device = plan.devices().of(variant, 0);
      try (PreparedRun run = prepare(plan.execution(variant), device)) {
        runOnce(run, device);
        verifier.resume(run, standing);
      }
    } catch (Problem problem) {
      if (ENDS_THE_SWEEP.contains(problem.code())) {
        throw problem;
      }
    }
  }

  /** Warns if the data of a variant would pass the comparison with no kernel run at all. */
  void checkCoverage(Trial.Timed trial) throws InterruptedException {
    try (PreparedRun run =
        prepare(plan.withoutRounds(plan.variant(trial.index())), trial.device())) {
      runOnce(run, trial.device());
      if (run.tensors().isEmpty()) {
        warn.accept("The execution has no outputs, so nothing was verified.");
      } else if (verifier.judge(run).verdict().mismatch() == null) {
        warn.accept(
            "The compared outputs, %s, match the reference before any kernel has run, so nothing that a kernel writes was verified. Name the results in 'outputs' or 'expect', and give inputs that change them."
                .formatted(Names.list(run.tensors().keySet())));
      }
    } catch (Problem problem) {
      warn.accept("Whether the outputs depend on a kernel was not checked. " + problem.detail());
    }
  }

  /** Says past which buffer's end it wrote, if it did. */
  private @Nullable String runOnce(PreparedRun run, Device device) throws InterruptedException {
    verifier.reserve(run);
    var stopwatch = new Stopwatch(run, caller, device.pool(), memory);
    stopwatch.warmUp(null);
    return overrun(stopwatch);
  }

  Trial run(BuildAhead.Proposal proposal, int lane) throws InterruptedException {
    return attempt(proposal.index(), lane, proposal);
  }

  /** Runs a variant again, for a verdict by the present reference. It keeps its times. */
  Trial judgeAgain(Trial.Timed earlier) throws InterruptedException {
    Trial again = attempt(earlier.index(), 0, null);
    return again instanceof Trial.Timed timed ? earlier.judgedAs(timed) : again;
  }

  private Trial attempt(long index, int lane, BuildAhead.@Nullable Proposal first)
      throws InterruptedException {
    Variant variant = plan.variant(index);
    String deviceId = null;
    boolean faultOfAll = false;
    try {
      Device device = plan.devices().of(variant, lane);
      deviceId = device.id();
      requireTime();
      if (first != null) {
        first.awaitBuild();
      }
      try (PreparedRun run = prepare(plan.execution(variant), device)) {
        // Unless the variant has arguments of its own, what does not fit it would fit none.
        faultOfAll = !variant.changesArguments() && !hasFitted;
        verifier.reserve(run);
        faultOfAll = false;
        hasFitted = true;
        return measure(index, run, device, first != null);
      }
    } catch (Problem problem) {
      if (faultOfAll || ENDS_THE_SWEEP.contains(problem.code())) {
        throw problem;
      }
      return new Trial.Failed(index, deviceId, Row.brief(problem));
    }
  }

  private PreparedRun prepare(ExecutionRequest execution, Device device)
      throws InterruptedException {
    return inputs.prepare(caller.renewed(), execution, device);
  }

  /** Verifies the first run and the last, so that a variant which is right only at times shows. */
  private Trial measure(long index, PreparedRun run, Device device, boolean isFirstTurn)
      throws InterruptedException {
    run.plan().warnings().forEach(warn);
    var stopwatch = new Stopwatch(run, caller, device.pool(), memory);
    holding(cores.readLock(), () -> warmUp(run, device, stopwatch));
    Verifier.Judgement judgement =
        isFirstTurn && stopwatch.overrun() == null
            ? verifier.vote(run, index)
            : verifier.judge(run);
    int runs = isFirstTurn ? plan.request().runs() : 1;
    holding(
        device.info().type() == DeviceType.CPU ? cores.writeLock() : cores.readLock(),
        () -> {
          for (int count = 1; count <= runs; count++) {
            requireTime();
            stopwatch.time(count == runs);
          }
        });
    judgement = judgement.and(verifier.judge(run));
    if (judgement.verdict().mismatch() != null) {
      for (String name : run.outputs().untyped()) {
        warn.accept(
            "Output %s has no scalar type, so its bytes were compared exactly. Give it a 'dtype' for a tolerance to apply."
                .formatted(Problem.quote(name)));
      }
    }
    if (isFirstTurn && stopwatch.isDisturbed()) {
      warn.accept(
          "Other work was on %s during every run of variant %d, so its times may be too long."
              .formatted(device.id(), index));
    }
    return new Trial.Timed(
        index,
        device,
        run.program(),
        run.parameters(),
        stopwatch.times(),
        overrun(stopwatch),
        judgement);
  }

  private void warmUp(PreparedRun run, Device device, Stopwatch stopwatch)
      throws InterruptedException {
    if (!run.usesLocalMemory()) {
      stopwatch.warmUp(null);
      return;
    }
    try (PreparedRun scrub = prepare(LocalScrub.on(device), device)) {
      scrub.reserve(_ -> inputs.body().retain()); // It has no buffers, so any segment will do.
      stopwatch.warmUp(scrub);
    }
  }

  private static @Nullable String overrun(Stopwatch stopwatch) {
    return stopwatch.overrun() == null
        ? null
        : "It wrote past the end of '%s'.".formatted(stopwatch.overrun());
  }

  private interface Action {
    void run() throws InterruptedException;
  }

  private static void holding(Lock lock, Action action) throws InterruptedException {
    lock.lockInterruptibly();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }

  boolean hasTime() {
    return System.nanoTime() - startNanos <= plan.maxTime().toNanos();
  }

  private void requireTime() {
    if (!hasTime()) {
      throw new Problem(
          Code.KERNEL_TIMEOUT,
          "The sweep had used its %d s (clserve.limits.max-timeout) before this variant was done. Split it, or lower 'runs'."
              .formatted(plan.maxTime().toSeconds()));
    }
  }
}
