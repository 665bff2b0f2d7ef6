package io.clserve.server.sweeps;

import static java.util.stream.Collectors.toMap;

import io.clserve.server.buffers.Placement;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.executions.Executions;
import io.clserve.server.executions.RunInputs;
import io.clserve.server.executions.Task;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.memory.Segment;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.plans.Step;
import io.clserve.server.pool.Caller;
import io.clserve.server.programs.ProgramSource;
import io.clserve.server.programs.Programs;
import io.clserve.server.search.Constraint;
import io.clserve.server.search.SearchSpace;
import io.clserve.server.settings.Limits;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.model.Problem;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Accepts sweeps. */
@Component
public record Sweeps(
    Executions executions,
    Programs programs,
    Placement placement,
    MemoryBudgets budgets,
    Limits limits) {

  /**
   * Refuses what would be wrong with every variant. This does not wait.
   *
   * @param body holds the request's data, and is kept until the sweep is closed
   */
  public Task accept(Caller caller, SweepRequest request, Segment body) {
    Map<String, ProgramSource> stored = storedPrograms(caller, request);
    RunInputs inputs = executions.snapshotInputs(caller.tenant(), request.usedIds().keySet(), body);
    try {
      var devices = new SweepDevices(placement, caller.tenant(), request, inputs);
      SearchSpace valid = prune(request, stored, inputs);
      int total = request.search().total(valid, limits);
      return new Sweep(
          executions,
          new SweepPlan(request, stored, valid, total, devices, limits.maxTimeout()),
          caller,
          inputs,
          new SweepMemory(budgets.results(), caller, inputs));
    } catch (RuntimeException e) {
      inputs.close();
      throw e;
    }
  }

  private SearchSpace prune(
      SweepRequest request, Map<String, ProgramSource> stored, RunInputs inputs) {
    ExecutionRequest base = request.execution();
    Map<String, ResidentBuffer> residents =
        request.usedIds().keySet().stream().collect(toMap(id -> id, inputs::resident));
    try {
      List<Constraint> rules =
          WhereRules.of(request, variant -> variant.over(base, stored, base.repeat()), residents);
      return request.search().prune(request.space().grid(), rules, limits);
    } catch (ExpressionException e) {
      throw e.inField("where");
    }
  }

  /** Finds the programs that are named by id, and holds each launch's sizes against its defines. */
  private Map<String, ProgramSource> storedPrograms(Caller caller, SweepRequest request) {
    var stored = new HashMap<String, ProgramSource>();
    var varied = new TreeSet<>(request.execution().let().keySet());
    varied.addAll(request.space().defines().keySet());
    request.space().values().forEach(value -> varied.addAll(value.named().keySet()));
    for (Step step : request.execution().steps()) {
      if (step instanceof Step.For loop) {
        varied.add(loop.variable());
      }
    }
    Function<ProgramChoice, ProgramSource> source =
        choice ->
            switch (choice) {
              case ProgramChoice.Inline(ProgramSource inline) -> inline;
              case ProgramChoice.Stored(String id) ->
                  stored.computeIfAbsent(id, _ -> programs.find(caller.tenant(), id).source());
            };
    ProgramChoice shared = request.execution().program();
    Set<String> sharedNames = shared == null ? varied : known(source.apply(shared), varied);
    for (Step step : request.execution().steps()) {
      if (step instanceof Step.Launch launch) {
        requireSizes(
            launch,
            request.space(),
            launch.program() == null ? sharedNames : known(source.apply(launch.program()), varied));
      }
    }
    return stored;
  }

  private static Set<String> known(ProgramSource program, Set<String> varied) {
    var names = new TreeSet<>(varied);
    names.addAll(program.defines().keySet());
    return names;
  }

  private static void requireSizes(Step.Launch launch, VariantSpace variants, Set<String> known) {
    if (!launch.sizes().containsKey("global")
        && !variants.allHave(variant -> variant.sizes().containsKey("global"))) {
      throw Problem.request(
          "global", "'global' is required, in the execution or in every variant.");
    }
    Stream.concat(Stream.of(launch.sizes()), variants.values().map(Variant::sizes))
        .forEach(
            sizes ->
                sizes.forEach(
                    (field, axes) -> axes.forEach(axis -> requireNames(field, axis, known))));
  }

  private static void requireNames(String field, Expression size, Set<String> known) {
    for (String name : size.names()) {
      if (Expression.isName(name) && !known.contains(name)) {
        throw size.unknown(name, known).inField(field);
      }
    }
  }
}
