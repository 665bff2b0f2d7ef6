package io.clserve.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.buffers.Transfers;
import io.clserve.devices.Device;
import io.clserve.formats.Layout;
import io.clserve.formats.Tensor;
import io.clserve.model.Finding;
import io.clserve.model.KernelInfo;
import io.clserve.pool.DevicePool;
import io.clserve.pool.Place;
import io.clserve.pool.Role;
import io.clserve.pool.Segment;
import io.clserve.pool.Worker;
import io.clserve.pool.WorkerLost;
import io.clserve.programs.Builds;
import io.clserve.protocol.Command;
import io.clserve.protocol.Reply;
import io.clserve.protocol.Span;
import io.clserve.protocol.Storage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An execution that changes nothing, and so can run again and again from the same inputs. */
public final class Rehearsal implements AutoCloseable {
  private record Loaded(Staged staged, Segment room) {}

  private final Stage stage;
  private final ExecutionRequest request;
  private final Device device;
  private final @Nullable String program;
  private final Builds.Origin cache;
  private final long buildNanos;
  private final Planner planner;
  private final Plan plan;
  private final Map<String, Slot> outputs;
  private @Nullable Loaded loaded;
  private final boolean usesLocalMemory;
  private boolean leavesOutPadding;
  private long queueNanos;

  Rehearsal(Stage stage, ExecutionRequest request, Device device) throws InterruptedException {
    this.stage = stage;
    this.request = request;
    this.device = device;
    long start = System.nanoTime();
    var builds = new StepPrograms(stage.services, stage.caller, request, device);
    SortedMap<Integer, Planner.Built> programs = builds.build();
    buildNanos = System.nanoTime() - start;
    cache = builds.cache();
    program = programs.isEmpty() ? null : programs.firstEntry().getValue().program().id();
    planner = new Planner(request, device, stage.residents, stage.services.limits());
    plan = planner.plan(programs);
    outputs = new LinkedHashMap<>(plan.outputs());
    usesLocalMemory =
        programs.values().stream()
            .flatMap(built -> built.build().kernels().stream())
            .anyMatch(KernelInfo::usesLocalMemory);
  }

  public boolean usesLocalMemory() {
    return usesLocalMemory;
  }

  /** Shows three-wide vectors as three values each, even where the data came with its padding. */
  public void leaveOutPadding() {
    leavesOutPadding = true;
  }

  private Layout layoutOf(Slot slot) {
    return leavesOutPadding ? slot.layoutWithoutPadding() : slot.layout();
  }

  /** The outputs that are structs or bare bytes. */
  public List<String> untypedOutputs() {
    return outputs.keySet().stream()
        .filter(name -> requireNonNull(outputs.get(name)).scalarType() == null)
        .toList();
  }

  /** The first launch's program. */
  public @Nullable String program() {
    return program;
  }

  /** Makes the outputs those that a field of the request names. */
  public void selectOutputs(String field, Collection<String> names) {
    outputs.clear();
    names.forEach(name -> outputs.put(name, planner.slot(field, name)));
  }

  /** Adds the resident buffers that a kernel may write to the outputs. */
  public void selectWrittenResidents() {
    writtenResidents().forEach(slot -> outputs.put(slot.name, slot));
  }

  private Stream<Slot> writtenResidents() {
    return plan.slots().stream().filter(slot -> slot.written && slot.resident != null);
  }

  public Map<String, Layout> layouts() {
    var layouts = new LinkedHashMap<String, Layout>();
    outputs.forEach((name, slot) -> layouts.put(name, layoutOf(slot)));
    return layouts;
  }

  /** Takes room for the outputs, and converts the inputs. This comes once, before any run. */
  public void load(Delivery delivery) throws InterruptedException {
    var staged = new Staged(plan.slots(), outputs.values(), stage.body);
    loaded = new Loaded(staged, delivery.room(staged.bytes()));
    staged.convertInto(loaded.room, plan.warnings()::add);
  }

  /** Borrows a worker for {@link #runIn}, with the device to itself if {@code alone}. */
  public <T> T withWorker(boolean alone, DevicePool.Work<T> work) throws InterruptedException {
    long start = System.nanoTime();
    try {
      return device
          .pool()
          .lend(
              stage.caller.withAlone(alone),
              Role.RUN,
              worker -> {
                queueNanos = System.nanoTime() - start;
                return work.with(worker);
              });
    } catch (WorkerLost lost) {
      throw new Failures(request, device, plan).ended(lost);
    }
  }

  /** Runs once. With {@code download}, {@link #outputs} then holds what it gave. */
  public Reply.Ran runIn(Worker worker, boolean download, LongConsumer progress)
      throws InterruptedException {
    Staged staged = requireNonNull(loaded).staged;
    Segment room = loaded.room;
    if (staged.usesBody()) {
      worker.attach(stage.body);
    }
    worker.attach(room);
    worker.load(plan.programs());
    var storage = new ArrayList<Storage>();
    long uploadedBytes = staged.uploadedBytes();
    for (Slot slot : plan.slots()) {
      Storage usual = staged.storage(slot, Storage.TRANSIENT, room);
      Span upload = usual.upload();
      if (slot.resident != null) {
        Place copy = stage.copyOf(slot.resident);
        worker.attach(copy.segment());
        upload = copy.span();
        uploadedBytes += copy.bytes();
      }
      storage.add(
          new Storage(
              usual.bytes(),
              usual.handle(),
              usual.image(),
              upload,
              download ? usual.download() : null,
              usual.written()));
    }
    Reply reply =
        worker.run(
            new Command.Run(storage, plan.steps(), request.repeat(), plan.condition()),
            request.timeout(),
            progress);
    if (!(reply instanceof Reply.Ran ran)) {
      throw new Failures(request, device, plan).refused((Reply.Failed) reply);
    }
    if (!device.info().isSimulator()) {
      stage
          .services
          .events()
          .publishEvent(
              new Transfers.Moved(
                  device.id(), uploadedBytes, download ? staged.downloadedBytes() : 0));
    }
    return ran;
  }

  /** They are valid until the next download. */
  public Map<String, Tensor> outputs() {
    Loaded from = requireNonNull(loaded);
    var tensors = new LinkedHashMap<String, Tensor>();
    outputs.forEach(
        (name, slot) ->
            tensors.put(
                name, new Tensor(layoutOf(slot), from.staged.download(slot, from.room).memory())));
    return tensors;
  }

  /** A buffer past whose end the run wrote, if there is one. */
  public Optional<String> overrun(Reply.Ran ran) {
    return plan.slots().stream()
        .filter(slot -> ran.overrun().contains(slot.index))
        .map(slot -> slot.name)
        .findFirst();
  }

  /** What is doubtful about its arguments. */
  public Set<String> warnings() {
    return plan.warnings();
  }

  /** The last run as the answer to a check. */
  public Result result(Reply.Ran ran, List<Finding> findings, long startNanos) {
    List<String> warnings = plan.warningsAfter(ran, stage.services.limits());
    if (writtenResidents().findAny().isPresent()) {
      warnings.add("A check works on copies, so the resident buffers are as they were.");
    }
    return new Result(
        outputs(),
        Map.of(),
        request.encoding(),
        device.id(),
        program,
        cache,
        ran.stdout(),
        warnings,
        findings,
        request.hasRounds() ? ran.rounds() : null,
        new Timing(
            queueNanos,
            buildNanos,
            ran.uploadNanos(),
            ran.kernelNanos(),
            ran.downloadNanos(),
            System.nanoTime() - startNanos,
            request.pipeline() ? ran.stepNanos() : List.of()),
        requireNonNull(loaded).room.retain());
  }

  @Override
  public void close() {
    if (loaded != null) {
      loaded.room.close();
    }
  }
}
