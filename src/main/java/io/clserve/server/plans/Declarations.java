package io.clserve.server.plans;

import static java.util.Objects.requireNonNull;

import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Layout;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Parameter;
import io.clserve.shared.model.Problem;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a request says of its buffers and arguments, before any of them is evaluated or bound. */
final class Declarations {
  private final ExecutionRequest request;
  private final Map<Integer, Planner.Built> programs;
  private final Map<String, ResidentBuffer> residents;
  private final Map<String, ArgumentValue> buffers;
  private final Map<String, ArgumentValue> files = new LinkedHashMap<>();
  private @Nullable Map<String, Set<String>> swapGroups;
  private @Nullable Map<String, ElementType> elements;

  /**
   * @param programs the program of each launch by the step's index, or none before the builds
   */
  Declarations(
      ExecutionRequest request,
      Map<Integer, Planner.Built> programs,
      Map<String, ResidentBuffer> residents) {
    this.request = request;
    this.programs = programs;
    this.residents = residents;
    this.buffers = new LinkedHashMap<>(request.buffers());
    request
        .files()
        .forEach(
            (name, file) -> {
              if (request.pipeline() || buffers.containsKey(name)) {
                buffers.merge(name, file, (given, _) -> given.with(name, file));
              } else {
                files.put(name, file);
              }
            });
  }

  /** The named buffers. */
  Map<String, ArgumentValue> buffers() {
    return buffers;
  }

  /** Whether it is a named buffer, or a resident one's id. */
  boolean isBuffer(String name) {
    return buffers.containsKey(name) || residents.containsKey(name);
  }

  /** The resident buffer that a name or an id stands for, if any. */
  @Nullable ResidentBuffer resident(String name) {
    ArgumentValue declared = buffers.get(name);
    String id = declared == null ? name : declared.buffer();
    return id == null ? null : residents.get(id);
  }

  /** A step's arguments, by their parameters' names. */
  Map<String, ArgumentValue> arguments(int step) {
    if (!(request.steps().get(step) instanceof Step.Launch launch)) {
      return Map.of();
    }
    Planner.Built built = programs.get(step);
    if (built != null) {
      return LaunchBinder.byName(built.build().kernel(launch.kernel()), launch, files);
    }
    var values = new LinkedHashMap<>(launch.named());
    files.forEach((name, file) -> values.merge(name, file, (given, _) -> given.with(name, file)));
    return values;
  }

  /** None before the builds. */
  List<Parameter> parameters(int step) {
    Planner.Built built = programs.get(step);
    return built != null && request.steps().get(step) instanceof Step.Launch launch
        ? built.build().kernel(launch.kernel()).parameters()
        : List.of();
  }

  /** The names that swaps can hand a buffer on to, with its own. */
  Set<String> swapGroup(String name) {
    return swapGroups().getOrDefault(name, Set.of(name));
  }

  /** The names that occur in a swap. */
  Set<String> swapped() {
    return swapGroups().keySet();
  }

  /** A swap of an unknown name is left out, and fails in its own step. */
  private Map<String, Set<String>> swapGroups() {
    if (swapGroups == null) {
      var groups = new LinkedHashMap<String, Set<String>>();
      for (Step step : request.steps()) {
        if (step instanceof Step.Swap(String first, String second)
            && isBuffer(first)
            && isBuffer(second)) {
          var group = new LinkedHashSet<>(groups.getOrDefault(first, Set.of(first)));
          if (group.addAll(groups.getOrDefault(second, Set.of(second)))) {
            group.forEach(name -> groups.put(name, group));
          }
        }
      }
      swapGroups = groups;
    }
    return swapGroups;
  }

  /**
   * The type of a named buffer's elements: that of its first parameter, or else the one that it
   * states, or else that of a buffer that it is swapped or copied with.
   */
  @Nullable ElementType element(String buffer) {
    if (elements == null) {
      elements = findElements();
    }
    return elements.get(buffer);
  }

  /** The same, but null for resident bytes that the request gives a type: they stay bytes. */
  @Nullable ElementType inheritedElement(String buffer) {
    return resident(buffer) != null && statedType(buffer) != null ? null : element(buffer);
  }

  private Map<String, ElementType> findElements() {
    var found = new LinkedHashMap<String, ElementType>();
    var partners = new HashMap<String, List<String>>();
    for (int index = 0; index < request.steps().size(); index++) {
      try {
        addParameterTypes(index, found);
      } catch (Problem problem) {
        throw Planner.inStep(request, index, problem);
      }
      List<String> pair = request.steps().get(index).buffers();
      if (pair.size() == 2) {
        partners.computeIfAbsent(pair.getFirst(), _ -> new ArrayList<>()).add(pair.getLast());
        partners.computeIfAbsent(pair.getLast(), _ -> new ArrayList<>()).add(pair.getFirst());
      }
    }
    spread(found, partners);
    for (String name :
        Stream.concat(buffers.keySet().stream(), residents.keySet().stream()).toList()) {
      DType stated = statedType(name);
      if (stated != null) {
        found.putIfAbsent(name, ElementType.of(stated, 1));
      }
    }
    spread(found, partners);
    return found;
  }

  private void addParameterTypes(int step, Map<String, ElementType> found) {
    Map<String, ArgumentValue> arguments = arguments(step);
    for (Parameter parameter : parameters(step)) {
      String reference = arguments.getOrDefault(parameter.name(), ArgumentValue.NULL).buffer();
      if (reference != null) {
        found.putIfAbsent(reference, parameter.element());
      }
    }
  }

  /** Hands each type on to the partners that have none, and state no other. */
  private void spread(Map<String, ElementType> found, Map<String, List<String>> partners) {
    var waiting = new ArrayDeque<>(found.keySet());
    while (!waiting.isEmpty()) {
      String name = waiting.remove();
      ElementType element = requireNonNull(found.get(name));
      for (String partner : partners.getOrDefault(name, List.of())) {
        DType stated = statedType(partner);
        if ((stated == null || stated == element.dtype())
            && found.putIfAbsent(partner, element) == null) {
          waiting.add(partner);
        }
      }
    }
  }

  private @Nullable DType statedType(String name) {
    ResidentBuffer resident = resident(name);
    Layout layout = resident == null ? null : resident.layout();
    return layout != null
        ? layout.dtype()
        : buffers.getOrDefault(name, ArgumentValue.NULL).statedType();
  }
}
