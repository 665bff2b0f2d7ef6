package io.clserve.server.executions;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.buffers.Placement;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.buffers.Transfers;
import io.clserve.server.devices.Device;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.memory.Budget;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.memory.Segment;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Planner;
import io.clserve.server.plans.Step;
import io.clserve.server.pool.Caller;
import io.clserve.server.programs.Builds;
import io.clserve.server.programs.Programs;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Tenant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Accepts execution requests. */
@Component
public final class Executions {
  /** What an execution works with. */
  record Services(
      Programs programs,
      Builds builds,
      Buffers buffers,
      Transfers transfers,
      Limits limits,
      Budget textMemory,
      ApplicationEventPublisher events) {}

  private final Services services;
  private final Placement placement;

  Executions(
      Programs programs,
      Builds builds,
      Buffers buffers,
      Transfers transfers,
      Placement placement,
      MemoryBudgets memory,
      Settings settings,
      ApplicationEventPublisher events) {
    this.services =
        new Services(
            programs, builds, buffers, transfers, settings.limits(), memory.text(), events);
    this.placement = placement;
  }

  /**
   * Finds the request's resident buffers and its device. This does not wait.
   *
   * @param body holds the request's data, and is kept until the execution is closed
   * @param startNanos when the request arrived
   */
  public Task accept(
      Caller caller,
      ExecutionRequest request,
      Segment body,
      long startNanos,
      BuiltPlan.Source plans) {
    var byArgument = new LinkedHashMap<String, ResidentBuffer>();
    var byId = new HashMap<String, ResidentBuffer>();
    forEachReference(
        request,
        (argument, reference) -> {
          if (Buffers.isId(reference)
              && !request.buffers().containsKey(reference)
              && !byId.containsKey(reference)) {
            ResidentBuffer buffer = services.buffers.find(caller.tenant(), reference);
            byId.put(reference, buffer);
            byArgument.put(byArgument.containsKey(argument) ? reference : argument, buffer);
          }
        });
    Device device = placement.choose(caller.tenant(), request.device(), byArgument);
    return new Execution(
        caller,
        request,
        device,
        new RunInputs(services, caller.tenant(), RunInputs.Mode.IN_PLACE, byId, body),
        plans,
        startNanos);
  }

  /** Only builds a request's programs, and gives that of each launch by the step's index. */
  public Map<Integer, Planner.Built> build(Caller caller, ExecutionRequest request, Device device)
      throws InterruptedException {
    return new StepPrograms(services, caller, request, device).build();
  }

  /** Finds the resident buffers of work that runs on snapshots of them. This does not wait. */
  public RunInputs snapshotInputs(Tenant tenant, Collection<String> residentIds, Segment body) {
    var residents = new LinkedHashMap<String, ResidentBuffer>();
    residentIds.forEach(id -> residents.put(id, services.buffers.find(tenant, id)));
    return new RunInputs(services, tenant, RunInputs.Mode.SNAPSHOT, residents, body);
  }

  /** The ids of the resident buffers that place a request, each with an argument that names it. */
  public static Map<String, String> residentIds(ExecutionRequest request) {
    var arguments = new LinkedHashMap<String, String>();
    String device = request.device().id();
    if (device != null && Buffers.isId(device)) {
      arguments.put(device, "device");
    }
    usedIds(request).forEach(arguments::putIfAbsent);
    return arguments;
  }

  /** Those among them whose contents it uses. */
  public static Map<String, String> usedIds(ExecutionRequest request) {
    var arguments = new LinkedHashMap<String, String>();
    forEachReference(
        request,
        (argument, reference) -> {
          if (Buffers.isId(reference) && !request.buffers().containsKey(reference)) {
            arguments.putIfAbsent(reference, argument);
          }
        });
    return arguments;
  }

  /**
   * Calls back with every name or id by which the request refers to a buffer, and the argument that
   * does.
   */
  private static void forEachReference(
      ExecutionRequest request, BiConsumer<String, String> reference) {
    BiConsumer<String, ArgumentValue> value =
        (name, given) -> {
          if (given.buffer() != null) {
            reference.accept(name, given.buffer());
          }
        };
    request.buffers().forEach(value);
    request.files().forEach(value);
    for (Step step : request.steps()) {
      step.buffers().forEach(name -> reference.accept(name, name));
      if (step instanceof Step.Launch launch) {
        launch.named().forEach(value);
        for (int index = 0; index < launch.positional().size(); index++) {
          value.accept(Integer.toString(index), launch.positional().get(index));
        }
      }
    }
    Stream.concat(
            Stream.ofNullable(request.condition()),
            Stream.ofNullable(request.outputs()).flatMap(List::stream))
        .forEach(name -> reference.accept(name, name));
  }
}
