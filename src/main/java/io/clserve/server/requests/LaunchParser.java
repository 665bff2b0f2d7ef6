package io.clserve.server.requests;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.plans.Step;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.model.Problem;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Collects the fields of one launch, in a step or in a plain execution. */
final class LaunchParser {
  static final List<String> NAMES = List.of("kernel", "args", "global", "local", "offset");

  private final Map<String, ArgumentValue> named = new LinkedHashMap<>();
  private final Map<String, List<Expression>> sizes = new HashMap<>();
  private final boolean inSweep;
  private List<ArgumentValue> positional = List.of();
  private @Nullable String kernel;
  private @Nullable String firstField;

  /** In a sweep, the variants may give the global size, and an offset rounds up as sizes do. */
  LaunchParser(boolean inSweep) {
    this.inSweep = inSweep;
  }

  void read(String field, JsonInput in) {
    firstField = requireNonNullElse(firstField, field);
    switch (field) {
      case "kernel" -> kernel = in.name(field);
      case "args" -> {
        if (in.isArray()) {
          positional = in.list(in::value);
        } else {
          in.members(field, name -> named.put(name, in.value()));
        }
      }
      default -> sizes.put(field, in.list(() -> in.size(field)));
    }
  }

  @Nullable String firstField() {
    return firstField;
  }

  Step.Launch toStep(@Nullable ProgramChoice program) {
    if (!inSweep && !sizes.containsKey("global")) {
      throw Problem.request(
          "global",
          "'global' is required: the number of work-items, as a number or 1 to 3 numbers.");
    }
    return new Step.Launch(program, kernel, named, positional, sizes, inSweep);
  }
}
