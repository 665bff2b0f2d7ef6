package io.clserve.server.functions;

import io.clserve.server.buffers.Placement;
import io.clserve.server.devices.Device;
import io.clserve.server.executions.Executions;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Conversion;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.plans.BoundBuffer;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Plan;
import io.clserve.server.plans.Planner;
import io.clserve.server.plans.RequestNames;
import io.clserve.server.plans.StructMemory;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.Deadline;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.function.ToLongFunction;
import org.springframework.stereotype.Component;

/**
 * Builds a function, and plans it with inputs of several sizes. A fault counts only if it is the
 * same for all of them, since a function need not take every size.
 */
@Component
final class DefinitionChecker {
  /** Each gives the size of the first dimension or param, the second, and so on. */
  private static final List<IntToLongFunction> SAMPLES =
      List.of(_ -> 16, _ -> 1, _ -> 256, index -> 2L + index, index -> 64L >> Math.min(index, 6));

  private final Executions executions;
  private final Placement placement;
  private final Limits limits;
  private final MemoryBudgets memory;

  DefinitionChecker(
      Executions executions, Placement placement, MemoryBudgets memory, Settings settings) {
    this.executions = executions;
    this.placement = placement;
    this.memory = memory;
    this.limits = settings.limits();
  }

  FunctionSignature check(Tenant owner, Definition definition) throws InterruptedException {
    Device device = placement.choose(owner, definition.execution().device(), Map.of());
    Map<Integer, Planner.Built> programs =
        executions.build(
            new Caller(owner, new Deadline(limits.queueWait()), "functions"),
            definition.execution(),
            device);
    FunctionSignature signature = FunctionSignature.of(definition, programs);
    var faults = new ArrayList<Problem>();
    for (IntToLongFunction sizes : SAMPLES) {
      try (var structs = new StructMemory(memory.text(), owner)) {
        ExecutionRequest request = sample(definition, signature, sizes);
        RequestNames names = RequestNames.of(request, programs, Map.of());
        definition.contract().requireKnownNames(names);
        convertData(
            new Planner(request, device, Map.of(), limits, structs).plan(programs), signature);
        return signature;
      } catch (Problem problem) {
        faults.add(problem);
      }
    }
    if (faults.stream().map(Problem::detail).distinct().count() == 1) {
      throw faults.getFirst();
    }
    return signature;
  }

  /** Only converting shows a value that its type cannot hold. */
  private static void convertData(Plan plan, FunctionSignature signature)
      throws InterruptedException {
    for (BoundBuffer bound : plan.buffers()) {
      Conversion data = bound.conversion();
      if (data != null
          && !data.isZeros()
          && data.asItCame().isEmpty()
          && !signature.inputs().containsKey(bound.name)) {
        try (var arena = Arena.ofConfined()) {
          data.writeTo(arena.allocate(bound.bytes()), _ -> {});
        }
      }
    }
  }

  private static ExecutionRequest sample(
      Definition definition, FunctionSignature signature, IntToLongFunction sizes) {
    var chosen = new HashMap<String, Long>();
    ToLongFunction<String> sizeOf =
        name -> chosen.computeIfAbsent(name, _ -> sizes.applyAsLong(chosen.size()));
    var inputs = new LinkedHashMap<String, ArgumentValue>();
    signature.inputs().forEach((name, input) -> inputs.put(name, input.sample(sizeOf)));
    var names = new LinkedHashMap<String, Value>();
    definition
        .contract()
        .dimensions()
        .forEach(name -> names.put(name, new Value.Whole(sizeOf.applyAsLong(name))));
    definition
        .contract()
        .params()
        .forEach(
            (name, byDefault) ->
                names.put(
                    name, byDefault.orElseGet(() -> new Value.Whole(sizeOf.applyAsLong(name)))));
    return definition.request(inputs, names, FunctionCall.PLAIN);
  }
}
