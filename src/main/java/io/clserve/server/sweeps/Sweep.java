package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.executions.Executions;
import io.clserve.server.executions.ResultSink;
import io.clserve.server.executions.RunInputs;
import io.clserve.server.executions.Task;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.Role;
import io.clserve.server.search.Strategy;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An accepted sweep. Each of its devices runs one variant after another, on a thread of its own.
 */
final class Sweep implements Task {
  private final Executions executions;
  private final SweepPlan plan;
  private final Caller caller;
  private final RunInputs inputs;
  private final SweepMemory memory;
  private final Verifier verifier;
  private final Ranking ranking;
  private final Set<Long> taught = ConcurrentHashMap.newKeySet();

  /** The time that it had run before a restart counts too. */
  private volatile long startNanos = System.nanoTime();

  /** How it stood before a restart, until the reference has run again. */
  private volatile Verifier.@Nullable Standing earlier;

  private volatile boolean isAskedToStop;

  @GuardedBy("this")
  private boolean isClosed;

  Sweep(
      Executions executions, SweepPlan plan, Caller caller, RunInputs inputs, SweepMemory memory) {
    this.executions = executions;
    this.plan = plan;
    this.caller = caller;
    this.inputs = inputs;
    this.memory = memory;
    this.verifier = new Verifier(plan.request(), inputs, memory);
    this.ranking = new Ranking(plan);
  }

  @Override
  public long total() {
    return plan.total();
  }

  @Override
  public void resume(List<byte[]> checkpoints) {
    for (byte[] json : checkpoints) {
      Checkpoint checkpoint = JsonOutput.MAPPER.readValue(json, Checkpoint.class);
      checkpoint.trial(plan.devices().all()).ifPresent(ranking::add);
      checkpoint.warnings().forEach(ranking::warn);
      earlier = checkpoint.standing();
      startNanos = System.nanoTime() - checkpoint.elapsedNanos();
    }
  }

  @Override
  public Report run(ResultSink sink) throws InterruptedException {
    int resumed = ranking.size();
    sink.progress(resumed, total());
    memory.reportTo(sink);
    plan.request().space().warnings().forEach(ranking::warn);
    DefineWarnings.of(
            plan.request().space().defines(), Variant.programs(plan.execution(Variant.NONE)))
        .forEach(ranking::warn);
    var runner =
        new VariantRunner(executions, plan, caller, inputs, memory, verifier, ranking::warn);
    int lanes = Math.min(plan.devices().lanes(), plan.total());
    Strategy strategy =
        plan.request().search().start(plan.valid(), plan.total()).skipping(ranking::has);
    int depth = Math.max(lanes, Role.MAX_BUILDERS);
    try (memory;
        verifier) {
      try (var ahead =
          new BuildAhead(strategy, plan.total() - resumed, depth, lanes, runner::build)) {
        // The first builds overlap the reference's run, unless the strategy has costs to learn
        // first.
        if (resumed == 0) {
          ahead.fill();
        }
        runReference(runner);
        sink.busy(false);
        teach(ahead);
        ahead.fill();
        runLanes(lanes, runner, ahead, sink);
      }
      if (isStopped() && ranking.size() < total()) {
        ranking.markStopped();
      }
      recount(runner, sink);
      for (String name : verifier.outputsOfOnlyNaN()) {
        ranking.warn(
            "The reference's output %s is all NaN, so a variant that gives only NaN there passes. Check the kernel and its inputs."
                .formatted(Problem.quote(name)));
      }
      List<Trial.Timed> timed = ranking.timed();
      if (!timed.isEmpty() && ranking.accepted(verifier.basis()) != null) {
        runner.checkCoverage(timed.getFirst());
      }
    }

    sink.progress(ranking.size(), ranking.size());
    return report(sink);
  }

  private void runReference(VariantRunner runner) throws InterruptedException {
    Verifier.Standing standing = earlier;
    if (standing != null
        && standing.basis() instanceof Verifier.Basis(_, Long candidate)
        && candidate != null) {
      runner.runCandidate(candidate, standing);
    } else if (plan.request().expect().isEmpty()
        && !plan.isBenchmark()
        && !(isAskedToStop && ranking.size() == 0)) {
      runner.runUnvaried();
    }
    earlier = null;
  }

  /** It is stored first, so that no variant that a caller has seen runs again after a restart. */
  private void add(Trial trial, ResultSink sink) {
    sink.busy(false);
    sink.checkpoint(
        () ->
            JsonOutput.MAPPER.writeValueAsBytes(
                Checkpoint.of(
                    trial,
                    verifier.standing(),
                    ranking.newWarnings(),
                    System.nanoTime() - startNanos)));
    ranking.add(trial);
  }

  private void runLanes(int lanes, VariantRunner runner, BuildAhead ahead, ResultSink sink)
      throws InterruptedException {
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      var ended = new ExecutorCompletionService<Integer>(threads);
      for (int lane : IntStream.range(0, lanes).toArray()) {
        var _ =
            ended.submit(
                () -> {
                  runLane(lane, runner, ahead, sink);
                  return lane;
                });
      }
      try {
        for (int count = 0; count < lanes; count++) {
          BuildAhead.await(ended.take());
        }
      } finally {
        threads.shutdownNow();
      }
    }
  }

  private void runLane(int lane, VariantRunner runner, BuildAhead ahead, ResultSink sink)
      throws InterruptedException {
    while (!isOver()) {
      BuildAhead.Proposal next = ahead.next();
      if (next == null) {
        return;
      }
      try {
        add(runner.run(next, lane), sink);
      } catch (Problem problem) {
        // Its device is too busy, or there is memory for fewer variants at a time.
        if (problem.code() == Code.OVERLOADED && ahead.leaveToOthers(next)) {
          return;
        }
        throw problem;
      }
      teach(ahead);
      sink.progress(ranking.size(), total());
    }
  }

  /** However short its time, a search tries one variant. */
  private boolean isOver() {
    Duration most = plan.request().search().maxTime();
    return isStopped()
        || (most != null && ranking.size() > 0 && System.nanoTime() - startNanos >= most.toNanos());
  }

  /** With {@code onTimeout}, the time-out of one run is that of the whole sweep too. */
  private boolean isStopped() {
    ExecutionRequest execution = plan.request().execution();
    return isAskedToStop
        || (execution.stopsOnTimeout()
            && ranking.size() > 0
            && System.nanoTime() - startNanos >= execution.timeout().toNanos());
  }

  @Override
  public void stop() {
    isAskedToStop = true;
  }

  /**
   * Gives the strategy the costs that it lacks. While a vote is open it gets none, and so samples
   * at random: it would seek out variants like the candidate, and make their majority itself.
   */
  private void teach(BuildAhead ahead) {
    if (!verifier.isSettled()) {
      return;
    }
    for (Trial trial : ranking.trials()) {
      if (!trial.needsVerdictBy(verifier.basis()) && taught.add(trial.index())) {
        ahead.learn(trial.index(), trial.cost());
      }
    }
  }

  /** The vote's second pass, over the variants that were compared with an earlier candidate. */
  private void recount(VariantRunner runner, ResultSink sink) throws InterruptedException {
    Verifier.Basis basis = verifier.basis();
    for (Trial.Timed trial : ranking.timed()) {
      if (trial.needsVerdictBy(basis)
          && runner.hasTime()
          && ranking.isMajority(each -> !each.isJudgedBy(basis) || each.mismatch() == null)) {
        add(runner.judgeAgain(trial), sink);
      }
    }
  }

  @Override
  public synchronized Optional<TaskResult> partial(ResultSink sink) throws InterruptedException {
    // A report reads the request's body.
    return isClosed ? Optional.empty() : Optional.of(report(sink));
  }

  private Report report(ResultSink sink) throws InterruptedException {
    Verifier.Standing standing = requireNonNullElse(earlier, verifier.standing());
    return Report.of(
        ranking.answer(standing.basis(), (System.nanoTime() - startNanos) / 1000), sink);
  }

  @Override
  public synchronized void close() {
    isClosed = true;
    inputs.close();
  }
}
