package io.clserve.server.executions;

import io.clserve.server.devices.Device;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.pool.Caller;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An accepted execution: it has its device, and its place in line for its resident buffers.
 *
 * @param startNanos when the request arrived
 */
record Execution(
    Caller caller,
    ExecutionRequest request,
    Device device,
    RunInputs inputs,
    BuiltPlan.Source plans,
    long startNanos)
    implements Task {
  @Override
  public long total() {
    return request.estimatedSteps();
  }

  @Override
  public Result run(ResultSink sink) throws InterruptedException {
    try (PreparedRun run =
        new PreparedRun(
            inputs,
            caller,
            request,
            device,
            plans.get(device, earlier -> inputs.plan(caller, request, device, earlier)))) {
      run.reserve(sink);
      Result result = run.collect(run.run(sink), null, sink, startNanos);
      ended(null, result.timing().totalNanos(), result.timing());
      return result;
    } catch (RuntimeException e) {
      ended(
          e instanceof Problem problem ? problem.code() : Code.INTERNAL_ERROR,
          System.nanoTime() - startNanos,
          null);
      throw e;
    }
  }

  private void ended(@Nullable Code failure, long totalNanos, @Nullable Timing timing) {
    inputs
        .services
        .events()
        .publishEvent(
            new ExecutionEnded(device.id(), failure, Duration.ofNanos(totalNanos), timing));
  }

  @Override
  public void stop() {
    inputs.askToStop();
  }

  @Override
  public void cancelIfSafe(Runnable cancel) {
    inputs.cancelIfSafe(cancel);
  }

  @Override
  public void close() {
    inputs.close();
  }
}
