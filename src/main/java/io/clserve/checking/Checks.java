package io.clserve.checking;

import io.clserve.executions.Delivery;
import io.clserve.executions.ExecutionRequest;
import io.clserve.executions.Executions;
import io.clserve.executions.Rehearsal;
import io.clserve.executions.Result;
import io.clserve.executions.Stage;
import io.clserve.executions.Work;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import io.clserve.pool.Segment;
import io.clserve.pool.Staging;
import io.clserve.pool.Worker;
import io.clserve.protocol.Reply;
import org.springframework.stereotype.Component;

/** Accepts executions that ask to be checked. */
@Component
public final class Checks {
  private final Executions executions;
  private final Simulator simulator;
  private final Staging staging;

  Checks(Executions executions, Simulator simulator, Staging staging) {
    this.executions = executions;
    this.simulator = simulator;
    this.staging = staging;
  }

  /** As {@link Executions#accept}. */
  public Work accept(Caller caller, ExecutionRequest request, Segment body, long startNanos) {
    simulator.requireInstalled();
    return new Check(
        request, executions.stage(caller, Executions.usedIds(request).keySet(), body), startNanos);
  }

  private final class Check implements Work {
    private final ExecutionRequest request;
    private final Stage stage;
    private final long startNanos;
    private Findings findings = new Findings();

    Check(ExecutionRequest request, Stage stage, long startNanos) {
      this.request = request;
      this.stage = stage;
      this.startNanos = startNanos;
    }

    @Override
    public long total() {
      return request.repeat() * request.steps().size();
    }

    @Override
    public Result run(Delivery delivery) throws InterruptedException {
      try (Rehearsal rehearsal = stage.rehearse(request, simulator.device())) {
        delivery.requireDeliverable(rehearsal.layouts(), false);
        stage.copyResidents(staging.results());
        rehearsal.load(delivery);
        Reply.Ran ran;
        try {
          ran = rehearsal.withWorker(false, worker -> runIn(worker, rehearsal, delivery));
        } catch (Problem problem) {
          throw problem.with("findings", findings.all());
        }
        long steps = ran.rounds() * request.steps().size();
        delivery.progress(steps, steps);
        return rehearsal.result(ran, findings.all(), startNanos);
      }
    }

    /** A worker serves one check, so that all it reports, up to its end, belongs to that one. */
    private Reply.Ran runIn(Worker worker, Rehearsal rehearsal, Delivery delivery)
        throws InterruptedException {
      findings = new Findings();
      worker.listen(findings::read);
      delivery.progress(0, total());
      try {
        return rehearsal.runIn(
            worker, true, done -> delivery.progress(Math.clamp(done, 0, total()), total()));
      } finally {
        worker.retire();
      }
    }

    @Override
    public void close() {
      stage.close();
    }
  }
}
