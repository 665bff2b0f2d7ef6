package io.clserve.executions;

import static java.util.Objects.requireNonNull;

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
import io.clserve.programs.Builds;
import io.clserve.programs.Program;
import io.clserve.programs.ProgramSource;
import io.clserve.protocol.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An accepted request: it has its device, and its place in line for its resident buffers. */
public final class Execution implements AutoCloseable {
  private final Executions.Services services;
  private final Caller caller;
  private final ExecutionRequest request;
  private final Device device;
  private final Map<String, ResidentBuffer> residents;
  private final long startNanos;
  private final Segment body;
  private final @Nullable Turn turn;
  private Builds.Origin cache = Builds.Origin.HIT;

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

  /** Builds, validates and runs. An interrupt cancels it. */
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
    SortedMap<Integer, Planner.Built> programs = build();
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
      boolean hasRounds =
          request.pipeline() || request.repeat() != 1 || request.condition() != null;
      return new Result(
          outputs,
          kept,
          request.encoding(),
          device.id(),
          programs.isEmpty() ? null : programs.firstEntry().getValue().program().id(),
          cache,
          ran.stdout(),
          warnings(plan, ran),
          hasRounds ? ran.rounds() : null,
          timing,
          room.retain());
    }
  }

  /**
   * The program of each launch, by the step's index. The answer's cache state is that of the
   * slowest.
   */
  private SortedMap<Integer, Planner.Built> build() throws InterruptedException {
    var byStep = new TreeMap<Integer, Planner.Built>();
    var byChoice = new HashMap<ProgramChoice, Planner.Built>();
    for (int index = 0; index < request.steps().size(); index++) {
      if (request.steps().get(index) instanceof Step.Launch launch) {
        ProgramChoice choice =
            requireNonNull(launch.program() != null ? launch.program() : request.program());
        Planner.Built built = byChoice.get(choice);
        if (built == null) {
          built =
              launch.program() == null
                  ? build(choice)
                  : Planner.inStep(request, index, () -> build(choice));
          byChoice.put(choice, built);
        }
        byStep.put(index, built);
      }
    }
    return byStep;
  }

  private Planner.Built build(ProgramChoice choice) throws InterruptedException {
    Program program =
        switch (choice) {
          case ProgramChoice.Inline(ProgramSource source) ->
              services.programs().accept(caller.tenant(), source);
          case ProgramChoice.Stored(String id) -> services.programs().find(caller.tenant(), id);
        };
    Builds.Found found = services.builds().get(caller, program, device);
    cache = Collections.max(List.of(cache, found.origin()));
    return new Planner.Built(program, found.build());
  }

  private List<String> warnings(Plan plan, Reply.Ran ran) {
    var warnings = new ArrayList<>(plan.warnings());
    for (Slot slot : plan.slots()) {
      if (ran.overrun().contains(slot.index)) {
        warnings.add(
            "A kernel wrote past the end of '%s' (%d bytes, shape %s). Compare 'global' with its length, or check bounds in the kernel."
                .formatted(slot.name, slot.bytes(), slot.layout().shape()));
      }
    }
    if (ran.stdoutCut()) {
      warnings.add(
          "The printf output was cut at %d bytes (clserve.limits.stdout-size)."
              .formatted(services.limits().stdoutSize().toBytes()));
    }
    return warnings;
  }

  @Override
  public void close() {
    if (turn != null) {
      turn.close();
    }
    body.close();
  }
}
