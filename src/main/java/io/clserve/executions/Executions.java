package io.clserve.executions;

import io.clserve.buffers.Buffers;
import io.clserve.buffers.Placement;
import io.clserve.buffers.ResidentBuffer;
import io.clserve.buffers.Transfers;
import io.clserve.formats.Value;
import io.clserve.pool.Caller;
import io.clserve.pool.Segment;
import io.clserve.programs.Builds;
import io.clserve.programs.Programs;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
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
      ApplicationEventPublisher events) {}

  private final Services services;
  private final Placement placement;

  Executions(
      Programs programs,
      Builds builds,
      Buffers buffers,
      Transfers transfers,
      Placement placement,
      Settings settings,
      ApplicationEventPublisher events) {
    this.services = new Services(programs, builds, buffers, transfers, settings.limits(), events);
    this.placement = placement;
  }

  /**
   * Finds the request's resident buffers and its device. This does not wait.
   *
   * @param body holds the request's data, and is kept until the execution is closed
   * @param startNanos when the request arrived
   */
  public Execution accept(Caller caller, ExecutionRequest request, Segment body, long startNanos) {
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
    return new Execution(
        services,
        caller,
        request,
        placement.choose(caller.tenant(), request.device(), byArgument),
        byId,
        body,
        startNanos);
  }

  /** Finds the resident buffers that rehearsals will use. This does not wait. */
  public Stage stage(Caller caller, Collection<String> residentIds, Segment body) {
    return new Stage(services, caller, residentIds, body);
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
    BiConsumer<String, Value> value =
        (name, given) -> {
          if (given.buffer() != null) {
            reference.accept(name, given.buffer());
          }
        };
    request.buffers().forEach(value);
    request.files().forEach(value);
    for (Step step : request.steps()) {
      switch (step) {
        case Step.Fill fill -> reference.accept("fill", fill.buffer());
        case Step.Launch launch -> {
          launch.named().forEach(value);
          for (int index = 0; index < launch.positional().size(); index++) {
            value.accept(Integer.toString(index), launch.positional().get(index));
          }
        }
      }
    }
    Stream.concat(
            Stream.ofNullable(request.condition()),
            Stream.ofNullable(request.outputs()).flatMap(List::stream))
        .forEach(name -> reference.accept(name, name));
  }
}
