package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNull;

import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.plans.Step;
import io.clserve.server.programs.ProgramSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The fields that run one variant when they replace those of the sweep's execution. A field that
 * the variant changes in part, such as {@code args}, is repeated whole from the request.
 */
final class VariantFields {
  private final SweepRequest request;
  private final long index;
  private final Variant variant;
  private final ExecutionRequest varied;
  private int nextStep;

  VariantFields(SweepPlan plan, long index) {
    this.request = plan.request();
    this.index = index;
    this.variant = plan.variant(index);
    this.varied = plan.execution(variant);
  }

  /**
   * Empty if that needs a part of the request which is too long to repeat.
   *
   * @param parameters the kernel's, which name the arguments of a list
   */
  Optional<Map<String, @Nullable Object>> on(String device, List<String> parameters) {
    var fields = new LinkedHashMap<String, @Nullable Object>();
    setProgram(fields, request.execution().program(), varied.program());
    Map<String, Object> shown = variant.describe(device);
    fields.putAll(shown);
    fields.keySet().removeAll(List.of("defines", "args"));
    if (!varied.let().equals(request.execution().let())) {
      var let = new LinkedHashMap<String, Object>();
      varied.let().forEach((name, entry) -> let.put(name, Variant.numberOrText(entry.text())));
      fields.put("let", let);
    }
    Object changed = shown.getOrDefault("args", Map.of());
    if (variant.changesArguments() && request.excerpts().containsKey("variants")) {
      // What is shown of a listed variant leaves its data out.
      changed =
          copyOf("variants")
              .map(all -> members(items(all).get((int) index)).get("args"))
              .orElse(null);
    }
    if (changed == null) {
      return Optional.empty();
    }
    boolean isWhole =
        varied.pipeline() ? setSteps(fields, changed) : setArguments(fields, changed, parameters);
    return isWhole ? Optional.of(fields) : Optional.empty();
  }

  private void setProgram(
      Map<String, @Nullable Object> fields,
      @Nullable ProgramChoice given,
      @Nullable ProgramChoice built) {
    if (variant.defines().isEmpty()
        || !(built instanceof ProgramChoice.Inline(ProgramSource source))) {
      return;
    }
    if (given instanceof ProgramChoice.Stored) {
      // A stored program has its options, and the variant's own id lasts only while it is cached.
      fields.put("program", null);
      fields.put("source", source.source());
      fields.put("headers", source.headers());
    }
    fields.put("options", source.options());
  }

  private boolean setArguments(
      Map<String, @Nullable Object> fields, Object changed, List<String> parameters) {
    if (!variant.positional().isEmpty()) {
      fields.put("args", changed);
    } else if (!variant.named().isEmpty()) {
      Object given =
          request.excerpts().containsKey("args") ? copyOf("args").orElse(null) : Map.of();
      if (given == null) {
        return false;
      }
      var arguments = new LinkedHashMap<String, @Nullable Object>();
      if (given instanceof List<?> list) {
        for (int place = 0; place < list.size(); place++) {
          arguments.put(parameters.get(place), list.get(place));
        }
      } else {
        arguments.putAll(members(given));
      }
      arguments.putAll(members(changed));
      fields.put("args", arguments);
    }
    return true;
  }

  private boolean setSteps(Map<String, @Nullable Object> fields, Object changed) {
    boolean changesPrograms =
        !variant.defines().isEmpty()
            && varied.steps().stream()
                .anyMatch(step -> step instanceof Step.Launch launch && launch.program() != null);
    if (!changesPrograms && !variant.changesArguments()) {
      return true;
    }
    Optional<Object> steps = copyOf("steps");
    steps.ifPresent(all -> vary(all, members(changed)));
    fields.put("steps", steps.orElse(null));
    return steps.isPresent();
  }

  /** Visits the steps in the order of the request's flat list: a loop, and then its body. */
  private void vary(Object steps, Map<String, @Nullable Object> arguments) {
    for (Object each : items(steps)) {
      Map<String, @Nullable Object> step = members(each);
      int place = nextStep++;
      if (request.execution().steps().get(place) instanceof Step.Launch given
          && varied.steps().get(place) instanceof Step.Launch built) {
        setProgram(step, given.program(), built.program());
        arguments.keySet().stream()
            .filter(given.named()::containsKey)
            .forEach(name -> members(step.get("args")).put(name, arguments.get(name)));
      }
      Object body = step.get("steps");
      if (body != null) {
        vary(body, arguments);
      }
    }
  }

  private Optional<Object> copyOf(String field) {
    return requireNonNull(request.excerpts().get(field)).copy();
  }

  /** A single item may stand without brackets. */
  private static List<?> items(Object json) {
    return json instanceof List<?> list ? list : List.of(json);
  }

  @SuppressWarnings("unchecked") // The request was parsed, so this is an object.
  private static Map<String, @Nullable Object> members(@Nullable Object json) {
    return (Map<String, @Nullable Object>) requireNonNull(json);
  }
}
