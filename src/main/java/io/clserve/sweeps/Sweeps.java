package io.clserve.sweeps;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.buffers.Placement;
import io.clserve.devices.Device;
import io.clserve.devices.Selector;
import io.clserve.executions.ExecutionRequest;
import io.clserve.executions.Executions;
import io.clserve.executions.ProgramChoice;
import io.clserve.executions.Stage;
import io.clserve.executions.Step;
import io.clserve.executions.Work;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import io.clserve.pool.Segment;
import io.clserve.pool.Staging;
import io.clserve.programs.ProgramSource;
import io.clserve.programs.Programs;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Accepts sweeps. */
@Component
public final class Sweeps {
  private final Executions executions;
  private final Programs programs;
  private final Placement placement;
  private final Staging staging;
  private final Limits limits;

  Sweeps(
      Executions executions,
      Programs programs,
      Placement placement,
      Staging staging,
      Settings settings) {
    this.executions = executions;
    this.programs = programs;
    this.placement = placement;
    this.staging = staging;
    this.limits = settings.limits();
  }

  /**
   * Refuses what would be wrong with every variant. This does not wait.
   *
   * @param body holds the request's data, and is kept until the sweep is closed
   */
  public Work accept(Caller caller, SweepRequest request, Segment body) {
    Map<String, ProgramSource> stored = storedPrograms(caller, request);
    Stage stage = executions.stage(caller, request.usedIds().keySet(), body);
    try {
      Selector usual = usualDevice(request.execution(), stage);
      // Chosen once, so that variants which ask for the same are timed on the same.
      var chosen = new ConcurrentHashMap<Selector, Device>();
      Function<Variant, Device> devices =
          variant ->
              chosen.computeIfAbsent(
                  requireNonNullElse(variant.device(), usual),
                  selector -> placement.choose(caller.tenant(), selector, Map.of()));
      if (request.variants().stream().anyMatch(variant -> variant.device() == null)) {
        chosen.put(usual, placement.choose(caller.tenant(), usual, Map.of()));
      }
      return new Sweep(
          request,
          stage,
          variant -> variant.over(request.execution(), id -> requireNonNull(stored.get(id))),
          devices,
          new Scratch(staging.results(), caller.tenant(), limits.memoryWait()),
          limits.maxTimeout());
    } catch (RuntimeException e) {
      stage.close();
      throw e;
    }
  }

  /** Unless it says otherwise, an execution runs where its resident buffers are. */
  private static Selector usualDevice(ExecutionRequest execution, Stage stage) {
    return Executions.usedIds(execution).keySet().stream()
        .map(id -> stage.resident(id).device())
        .filter(
            device ->
                execution.device().indexes().isEmpty()
                    && execution.device().objection(device) == null)
        .map(device -> Selector.of(device.id()))
        .findFirst()
        .orElse(execution.device());
  }

  /** Finds the programs that are named by id, and holds each launch's sizes against its defines. */
  private Map<String, ProgramSource> storedPrograms(Caller caller, SweepRequest request) {
    var stored = new HashMap<String, ProgramSource>();
    var varied = new TreeSet<String>();
    request.variants().forEach(variant -> varied.addAll(variant.defines().keySet()));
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
            request.variants(),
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

  private static void requireSizes(Step.Launch launch, List<Variant> variants, Set<String> known) {
    if (!launch.formulas().containsKey("global")
        && !variants.stream().allMatch(variant -> variant.sizes().containsKey("global"))) {
      throw Problem.request(
          "global", "'global' is required, in the execution or in every variant.");
    }
    Stream.concat(Stream.of(launch.formulas()), variants.stream().map(Variant::sizes))
        .forEach(
            sizes ->
                sizes.forEach(
                    (field, formulas) ->
                        formulas.forEach(formula -> Formulas.require(field, formula, known))));
  }
}
