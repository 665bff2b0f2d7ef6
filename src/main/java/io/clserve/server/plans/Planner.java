package io.clserve.server.plans;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.devices.Device;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.programs.Build;
import io.clserve.server.programs.Program;
import io.clserve.server.settings.Limits;
import io.clserve.shared.expressions.Closure;
import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.WorkSize;
import io.clserve.shared.model.WorkSizeRules;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Operation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Turns a request into a {@link Plan}, or says what is wrong with it and in which step. */
public final class Planner {
  private static final int MAX_WARNINGS = 100;

  /** A program, with its build for the device. */
  public record Built(Program program, Build build) {}

  private final ExecutionRequest request;
  private final Device device;
  private final Map<String, ResidentBuffer> residents;
  private final BufferTable table;
  private final StepTree tree;
  private final StructMemory structMemory;
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Map<String, Command.Load> loads = new LinkedHashMap<>();
  private long structBytes;

  public Planner(
      ExecutionRequest request,
      Device device,
      Map<String, ResidentBuffer> residents,
      Limits limits,
      StructMemory structMemory) {
    this.request = request;
    this.device = device;
    this.residents = residents;
    this.structMemory = structMemory;
    this.tree = new StepTree(request.steps());
    this.table = new BufferTable(residents, limits.buffers());
  }

  /** Binds and checks the steps, given the program of each launch by the step's index. */
  public Plan plan(Map<Integer, Built> programs) throws InterruptedException {
    var declared = new Declarations(request, programs, residents);
    var names = new RequestNames(request, programs, declared, tree, this::warn);
    names.check();
    declared
        .buffers()
        .forEach((name, value) -> table.declare(name, names.sized(name, value, StepTree.TOP)));
    var binder = new StepBinder(table, declared, names, this::warn);
    List<Step> steps = request.steps();
    var operations = new Operation[steps.size()];
    int index = 0;
    try {
      // Launches go first, because they give the buffers the types that other steps need.
      for (; index < steps.size(); index++) {
        if (steps.get(index) instanceof Step.For loop) {
          names.requireNewVariable(loop.variable(), index);
        } else if (steps.get(index) instanceof Step.Launch launch) {
          operations[index] =
              launch(
                  launch,
                  requireNonNull(programs.get(index)),
                  declared.arguments(index),
                  new StepScope(names, index));
        }
      }
      for (index = 0; index < steps.size(); index++) {
        if (!(steps.get(index) instanceof Step.Launch)) {
          operations[index] = binder.bind(steps.get(index), index);
        }
      }
    } catch (Problem problem) {
      throw inStep(request, index, problem);
    }
    var kept = new LinkedHashMap<String, BoundBuffer>();
    request.keep().forEach(name -> kept.put(name, binder.plainBuffer("keep", name)));
    var outputs = new LinkedHashMap<String, BoundBuffer>();
    requireNonNullElse(request.outputs(), List.<String>of())
        .forEach(name -> outputs.put(name, table.named("outputs", name)));
    Command.Condition condition =
        request.condition() == null ? null : binder.condition(request.condition());
    binder.joinSwapGroups(device);
    if (request.outputs() == null) {
      addDefaultOutputs(outputs, kept);
    }
    outputs.keySet().removeAll(kept.keySet());
    checkSizes();
    long rounds = rounds(names);
    return new Plan(
        table.all(),
        List.of(operations),
        tree,
        rounds,
        StepCount.of(List.of(operations), rounds),
        loads.values(),
        condition,
        outputs,
        kept,
        warnings);
  }

  /** The size of the structs by value that its plan holds. */
  public long structBytes() {
    return structBytes;
  }

  /** The buffer that a field names. */
  public BoundBuffer buffer(String field, String name) {
    return table.named(field, name);
  }

  /** A problem of one of a request's steps, by its index. */
  public static Problem inStep(ExecutionRequest request, int index, Problem problem) {
    return request.pipeline()
        ? problem.inStep(new StepTree(request.steps()).path(index), Map.of())
        : problem;
  }

  private Operation launch(
      Step.Launch launch, Built built, Map<String, ArgumentValue> values, StepScope scope)
      throws InterruptedException {
    KernelInfo kernel = built.build.kernel(launch.kernel());
    String prefix = request.pipeline() ? tree.name(scope.step()) + "." : "";
    List<Argument> arguments =
        new LaunchBinder(
                table,
                device,
                this::warn,
                this::addStruct,
                built.program.source(),
                kernel,
                prefix,
                scope)
            .bind(values);
    built.build.warnings().forEach(this::warn);
    Command.Load load = built.build.load();
    loads.put(load.program(), load);
    WorkSizeRules rules = LaunchChecks.workSizeRules(kernel, built.build, device);
    List<Closure> global = scope.workSize(launch, "global");
    List<Closure> local = scope.workSize(launch, "local");
    List<Closure> offset = scope.workSize(launch, "offset");
    if (!Stream.of(global, local, offset).flatMap(List::stream).allMatch(Closure::isConstant)) {
      return new Operation.VaryingLaunch(
          load.program(), kernel.symbol(), arguments, global, local, offset, rules);
    }
    var size = new WorkSize(numbers(global), numbers(local), numbers(offset));
    return new Operation.Launch(load.program(), kernel.symbol(), arguments, rules.check(size));
  }

  private static List<Long> numbers(List<Closure> constants) {
    var numbers = new ArrayList<Long>();
    constants.forEach(constant -> numbers.add(constant.whole()));
    return numbers;
  }

  private long rounds(RequestNames names) {
    long rounds =
        new StepScope(names, StepTree.TOP)
            .field("repeat", request.repeat(), Evaluator::size)
            .whole();
    ExecutionRequest.requireRounds(rounds);
    return rounds;
  }

  /** All that may be written, but for the names that can only end on resident buffers. */
  private void addDefaultOutputs(Map<String, BoundBuffer> outputs, Map<String, BoundBuffer> kept) {
    for (BoundBuffer bound : table.all()) {
      if (bound.written
          && !kept.containsValue(bound)
          && (bound.resident == null
              || bound.swapGroup.stream().anyMatch(each -> each.resident == null))) {
        outputs.put(bound.name, bound);
      }
    }
  }

  private void checkSizes() {
    long total = 0;
    for (BoundBuffer bound : table.all()) {
      bound.settle(this::warn);
      try {
        Buffers.requireAllocatable("Argument " + Problem.quote(bound.name), bound.bytes(), device);
      } catch (Problem problem) {
        throw problem.with("argument", bound.name);
      }
      total += bound.bytes();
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

  private void addStruct(long bytes) {
    structBytes += bytes;
    structMemory.growTo(structBytes);
  }

  private void warn(String warning) {
    if (warnings.size() < MAX_WARNINGS) {
      warnings.add(warning);
    }
  }
}
