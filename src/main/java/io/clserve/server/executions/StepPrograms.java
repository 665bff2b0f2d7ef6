package io.clserve.server.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.server.devices.Device;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Planner;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.plans.Step;
import io.clserve.server.pool.Caller;
import io.clserve.server.programs.Builds;
import io.clserve.server.programs.Program;
import io.clserve.server.programs.ProgramSource;
import io.clserve.shared.model.Problem;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** Builds the programs of a request's steps. */
final class StepPrograms {
  private final Executions.Services services;
  private final Caller caller;
  private final ExecutionRequest request;
  private final Device device;
  private Builds.Origin cache = Builds.Origin.HIT;

  StepPrograms(
      Executions.Services services, Caller caller, ExecutionRequest request, Device device) {
    this.services = services;
    this.caller = caller;
    this.request = request;
    this.device = device;
  }

  /** Where the slowest build came from. */
  Builds.Origin cache() {
    return cache;
  }

  /** The program of each launch, by the step's index. */
  SortedMap<Integer, Planner.Built> build() throws InterruptedException {
    var byStep = new TreeMap<Integer, Planner.Built>();
    var byChoice = new HashMap<ProgramChoice, Planner.Built>();
    for (int index = 0; index < request.steps().size(); index++) {
      if (request.steps().get(index) instanceof Step.Launch launch) {
        ProgramChoice choice =
            requireNonNull(launch.program() != null ? launch.program() : request.program());
        Planner.Built built = byChoice.get(choice);
        if (built == null) {
          try {
            built = build(choice);
          } catch (Problem problem) {
            throw launch.program() == null ? problem : Planner.inStep(request, index, problem);
          }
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
}
