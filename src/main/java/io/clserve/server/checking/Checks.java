package io.clserve.server.checking;

import io.clserve.server.executions.Executions;
import io.clserve.server.executions.PreparedRun;
import io.clserve.server.executions.Result;
import io.clserve.server.executions.ResultSink;
import io.clserve.server.executions.RunInputs;
import io.clserve.server.executions.Task;
import io.clserve.server.memory.Segment;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.Lease;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Reply;
import org.springframework.stereotype.Component;

/** Accepts executions that ask to be checked. */
@Component
public record Checks(Executions executions, Simulator simulator) {

  /** As {@link Executions#accept}. */
  public Task accept(Caller caller, ExecutionRequest request, Segment body, long startNanos) {
    simulator.requireInstalled();
    return new Check(
        caller,
        request,
        executions.snapshotInputs(caller.tenant(), Executions.usedIds(request).keySet(), body),
        startNanos);
  }

  private final class Check implements Task {
    private final Caller caller;
    private final ExecutionRequest request;
    private final RunInputs inputs;
    private final long startNanos;
    private Findings findings = new Findings();

    Check(Caller caller, ExecutionRequest request, RunInputs inputs, long startNanos) {
      this.caller = caller;
      this.request = request;
      this.inputs = inputs;
      this.startNanos = startNanos;
    }

    @Override
    public long total() {
      return request.estimatedSteps();
    }

    @Override
    public Result run(ResultSink sink) throws InterruptedException {
      try (PreparedRun run = inputs.prepare(caller, request, simulator.device())) {
        run.reserve(sink);
        Reply.Ran ran;
        try {
          ran = run.withWorker(caller, false, lease -> submit(run, lease, sink));
        } catch (Problem problem) {
          throw problem.with("findings", findings.all());
        }
        return run.collect(ran, findings.all(), sink, startNanos);
      }
    }

    /** A worker serves one check, so that all it reports, up to its end, belongs to that one. */
    private Reply.Ran submit(PreparedRun run, Lease lease, ResultSink sink)
        throws InterruptedException {
      findings = new Findings();
      lease.worker().listen(findings::read);
      try {
        return run.submit(lease, true, sink);
      } finally {
        lease.worker().retire();
      }
    }

    @Override
    public void stop() {
      inputs.askToStop();
    }

    @Override
    public void close() {
      inputs.close();
    }
  }
}
