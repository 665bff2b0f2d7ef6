package io.clserve.executions;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.buffers.Buffers;
import io.clserve.buffers.ResidentBuffer;
import io.clserve.devices.Device;
import io.clserve.formats.Fitting;
import io.clserve.formats.Value;
import io.clserve.model.Code;
import io.clserve.model.DType;
import io.clserve.model.DeviceType;
import io.clserve.model.ElementType;
import io.clserve.model.KernelInfo;
import io.clserve.model.Problem;
import io.clserve.programs.Build;
import io.clserve.programs.Program;
import io.clserve.protocol.Argument;
import io.clserve.protocol.Bytes;
import io.clserve.protocol.Command;
import io.clserve.protocol.Operation;
import io.clserve.settings.Limits;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Turns a request into a {@link Plan}, or says what is wrong with it and in which step. */
final class Planner {
  private static final int MAX_WARNINGS = 100;

  /** A program, with its build for the device. */
  record Built(Program program, Build build) {}

  private final ExecutionRequest request;
  private final Device device;
  private final Slots slots;
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Map<String, Command.Load> loads = new LinkedHashMap<>();

  Planner(
      ExecutionRequest request,
      Device device,
      Map<String, ResidentBuffer> residents,
      Limits limits) {
    this.request = request;
    this.device = device;
    this.slots = new Slots(residents, limits.buffers());
  }

  /**
   * @param programs the program of each step that is a launch, by the step's index
   */
  Plan plan(Map<Integer, Built> programs) throws InterruptedException {
    Map<String, Value> arguments = declareBuffers();
    List<Step> steps = request.steps();
    var operations = new TreeMap<Integer, Operation>();
    // Launches go first, because they give the buffers the types that fills need.
    for (int index = 0; index < steps.size(); index++) {
      if (steps.get(index) instanceof Step.Launch launch) {
        int step = index;
        operations.put(
            step,
            inStep(
                request,
                step,
                () -> launch(launch, step, requireNonNull(programs.get(step)), arguments)));
      }
    }
    for (int index = 0; index < steps.size(); index++) {
      if (steps.get(index) instanceof Step.Fill fill) {
        operations.put(index, inStep(request, index, () -> fill(fill)));
      }
    }
    Map<String, Slot> kept = named("keep", request.keep());
    Map<String, Slot> outputs = outputs(kept);
    Command.Condition condition = condition();
    checkSizes();
    return new Plan(
        slots.all(),
        List.copyOf(operations.values()),
        loads.values(),
        condition,
        outputs,
        kept,
        warnings);
  }

  /** The slot of the plan that a field names. */
  Slot slot(String field, String name) {
    return slots.named(field, name);
  }

  /** Something done for one step. */
  interface StepWork<T> {
    T get() throws InterruptedException;
  }

  static <T> T inStep(ExecutionRequest request, int index, StepWork<T> work)
      throws InterruptedException {
    try {
      return work.get();
    } catch (Problem problem) {
      throw request.pipeline() ? problem.inStep(index) : problem;
    }
  }

  /** Declares the named buffers, and returns the files that are arguments instead. */
  private Map<String, Value> declareBuffers() {
    var declared = new LinkedHashMap<>(request.buffers());
    var arguments = new LinkedHashMap<String, Value>();
    request
        .files()
        .forEach(
            (name, file) -> {
              if (request.pipeline() || declared.containsKey(name)) {
                declared.merge(name, file, (given, _) -> given.with(name, file));
              } else {
                arguments.put(name, file);
              }
            });
    declared.forEach(slots::declare);
    return arguments;
  }

  private Operation launch(Step.Launch launch, int index, Built built, Map<String, Value> files)
      throws InterruptedException {
    KernelInfo kernel = built.build.kernel(launch.kernel());
    String prefix = request.pipeline() ? "steps[" + index + "]." : "";
    List<Argument> arguments =
        new LaunchBinder(slots, device, this::warn, built.program.source(), kernel, prefix)
            .bind(launch, files);
    Command.Load load = built.build.load();
    loads.put(load.program(), load);
    return new Operation.Launch(
        load.program(),
        kernel.symbol(),
        arguments,
        LaunchChecks.workSize(launch.size(), kernel, device));
  }

  private Operation fill(Step.Fill fill) throws InterruptedException {
    Slot slot = buffer("fill", fill.buffer());
    slot.written = true;
    DType dtype = slot.scalarType();
    byte[] pattern =
        new Fitting(
                "value", fill.value(), ElementType.of(requireNonNullElse(dtype, DType.UINT8), 1))
            .single(this::warn);
    if (dtype == null && pattern[0] != 0) {
      throw Problem.argument(
          fill.buffer(), "has no type, so it can only be filled with 0. Give it a 'dtype'.");
    }
    return new Operation.Fill(slot.index, new Bytes(pattern));
  }

  private Command.@Nullable Condition condition() {
    String name = request.condition();
    if (name == null) {
      return null;
    }
    Slot slot = buffer("while", name);
    if (slot.bytes() == 0) {
      throw Problem.argument(name, "is empty, so it has no first element for 'while' to read.");
    }
    DType dtype = slot.scalarType();
    if (dtype == null) {
      throw Problem.argument(
          name, "has no scalar type, so 'while' cannot tell its first element. Give it a 'dtype'.");
    }
    // A float is zero whatever its sign.
    return new Command.Condition(
        slot.index, dtype.bytes(), dtype.isFloat() ? -1L >>> (65 - 8 * dtype.bytes()) : -1L);
  }

  private Slot buffer(String field, String name) {
    Slot slot = slots.named(field, name);
    slot.settle(this::warn);
    if (slot.image() != null) {
      throw Problem.argument(name, "is an image, but '%s' takes only buffers.".formatted(field));
    }
    return slot;
  }

  private Map<String, Slot> named(String field, List<String> names) {
    var named = new LinkedHashMap<String, Slot>();
    names.forEach(
        name ->
            named.put(name, field.equals("keep") ? buffer(field, name) : slots.named(field, name)));
    return named;
  }

  private Map<String, Slot> outputs(Map<String, Slot> kept) {
    List<String> names = request.outputs();
    Map<String, Slot> outputs = named("outputs", requireNonNullElse(names, List.of()));
    if (names == null) {
      slots.all().stream()
          .filter(slot -> slot.written && slot.resident == null && !kept.containsValue(slot))
          .forEach(slot -> outputs.put(slot.name, slot));
    }
    outputs.keySet().removeAll(kept.keySet());
    return outputs;
  }

  private void checkSizes() {
    long total = 0;
    for (Slot slot : slots.all()) {
      slot.settle(this::warn);
      try {
        Buffers.requireAllocatable("Argument " + Problem.quote(slot.name), slot.bytes(), device);
      } catch (Problem problem) {
        throw problem.with("argument", slot.name);
      }
      total += slot.bytes();
    }
    // A CPU device shares its memory with the server.
    long most =
        device.info().type() == DeviceType.CPU
            ? Math.min(device.info().memoryBytes(), Limits.MEMORY_BYTES / 2)
            : device.info().memoryBytes();
    if (total > most) {
      throw new Problem(
          Code.TOO_LARGE,
          "The buffers need %d bytes together, but %s has room for %d. Split the work."
              .formatted(total, device.id(), most));
    }
  }

  private void warn(String warning) {
    if (warnings.size() < MAX_WARNINGS) {
      warnings.add(warning);
    }
  }
}
