package io.clserve.executions;

import io.clserve.buffers.ResidentBuffer;
import io.clserve.buffers.Transfers;
import io.clserve.buffers.Turn;
import io.clserve.devices.Device;
import io.clserve.formats.Layout;
import io.clserve.formats.Tensor;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import io.clserve.pool.Segment;
import io.clserve.protocol.Reply;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** An accepted request: it has its device, and its place in line for its resident buffers. */
public final class Execution implements Work {
  private final Executions.Services services;
  private final Caller caller;
  private final ExecutionRequest request;
  private final Device device;
  private final Map<String, ResidentBuffer> residents;
  private final long startNanos;
  private final Segment body;
  private final @Nullable Turn turn;

  Execution(
      Executions.Services services,
      Caller caller,
      ExecutionRequest request,
      Device device,
      Map<String, ResidentBuffer> residents,
      Segment body,
      long startNanos) {
    this.services = services;
    this.caller = caller;
    this.request = request;
    this.device = device;
    this.residents = residents;
    this.startNanos = startNanos;
    this.body = body.retain();
    this.turn = residents.isEmpty() ? null : new Turn(residents.values());
  }

  @Override
  public long total() {
    return request.repeat() * request.steps().size();
  }

  /** Builds, validates and runs. */
  @Override
  public Result run(Delivery delivery) throws InterruptedException {
    try {
      Result result = buildAndRun(delivery);
      services
          .events()
          .publishEvent(
              new ExecutionEnded(
                  device.id(),
                  null,
                  Duration.ofNanos(result.timing().totalNanos()),
                  result.timing()));
      return result;
    } catch (RuntimeException e) {
      services
          .events()
          .publishEvent(
              new ExecutionEnded(
                  device.id(),
                  e instanceof Problem problem ? problem.code() : Code.INTERNAL_ERROR,
                  Duration.ofNanos(System.nanoTime() - startNanos),
                  null));
      throw e;
    }
  }

  private Result buildAndRun(Delivery delivery) throws InterruptedException {
    long buildStart = System.nanoTime();
    var builds = new StepPrograms(services, caller, request, device);
    SortedMap<Integer, Planner.Built> programs = builds.build();
    long buildNanos = System.nanoTime() - buildStart;
    Plan plan = new Planner(request, device, residents, services.limits()).plan(programs);
    var layouts = new LinkedHashMap<String, Layout>();
    plan.outputs().forEach((name, slot) -> layouts.put(name, slot.layout()));
    delivery.requireDeliverable(layouts, !plan.kept().isEmpty());

    var dispatch = new Dispatch(services, caller, request, device, plan, body);
    long waitStart = System.nanoTime();
    if (turn != null) {
      turn.await(caller);
    }
    try (Segment room = delivery.room(dispatch.staged().bytes())) {
      long convertStart = System.nanoTime();
      dispatch.staged().convertInto(room, plan.warnings()::add);
      long convertNanos = System.nanoTime() - convertStart;
      Reply.Ran ran = dispatch.run(room, delivery);
      delivery.progress(ran.rounds() * plan.steps().size(), ran.rounds() * plan.steps().size());
      services
          .events()
          .publishEvent(
              new Transfers.Moved(
                  device.id(),
                  dispatch.staged().uploadedBytes(),
                  dispatch.staged().downloadedBytes()));

      var outputs = new LinkedHashMap<String, Tensor>();
      plan.outputs()
          .forEach(
              (name, slot) ->
                  outputs.put(
                      name,
                      new Tensor(slot.layout(), dispatch.staged().download(slot, room).memory())));
      var kept = new LinkedHashMap<String, ResidentBuffer>();
      plan.kept().forEach((name, slot) -> kept.put(name, dispatch.kept(slot)));
      var timing =
          new Timing(
              dispatch.lentAtNanos() - waitStart - convertNanos,
              buildNanos,
              ran.uploadNanos(),
              ran.kernelNanos(),
              ran.downloadNanos(),
              System.nanoTime() - startNanos,
              request.pipeline() ? ran.stepNanos() : List.of());

      return new Result(
          outputs,
          kept,
          request.encoding(),
          device.id(),
          programs.isEmpty() ? null : programs.firstEntry().getValue().program().id(),
          builds.cache(),
          ran.stdout(),
          plan.warningsAfter(ran, services.limits()),
          null,
          request.hasRounds() ? ran.rounds() : null,
          timing,
          room.retain());
    }
  }

  @Override
  public void close() {
    if (turn != null) {
      turn.close();
    }
    body.close();
  }
}
