package io.clserve.executions;

import static java.util.Objects.requireNonNullElse;

import io.clserve.formats.JsonInput;
import io.clserve.formats.Value;
import io.clserve.model.Problem;
import io.clserve.model.WorkSize;
import io.clserve.settings.Limits;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the fields of one step, or the launch fields of a plain execution. */
final class StepFields {
  static final List<String> LAUNCH = List.of("kernel", "args", "global", "local", "offset");
  private static final List<String> ALL =
      Stream.concat(
              LAUNCH.stream(),
              Stream.of("program", "source", "options", "headers", "fill", "value"))
          .toList();

  private final Map<String, Value> named = new LinkedHashMap<>();
  private final Map<String, List<Long>> sizes = new HashMap<>();
  private final Map<String, List<String>> formulas = new HashMap<>();
  private final boolean inSweep;
  private List<Value> positional = List.of();
  private @Nullable String kernel;
  private @Nullable String fill;
  private @Nullable Value value;
  private @Nullable String firstLaunchField;

  StepFields(boolean inSweep) {
    this.inSweep = inSweep;
  }

  static Step readStep(JsonInput in, Limits limits, boolean inSweep) {
    var step = new StepFields(inSweep);
    var program = new ProgramFields(limits);
    in.fields(
        "steps",
        ALL,
        field -> {
          switch (field) {
            case "fill" -> step.fill = in.name(field);
            case "value" -> step.value = in.value();
            case "program", "source", "options", "headers" -> program.read(field, in);
            default -> step.read(field, in);
          }
        });
    ProgramChoice choice = program.choice();
    if (step.fill == null && step.value == null) {
      return step.launch(choice);
    }
    if (step.fill == null
        || step.value == null
        || step.firstLaunchField != null
        || choice != null) {
      throw Problem.request(
          "fill", "A fill step has exactly the fields 'fill' (a buffer's name) and 'value'.");
    }
    return new Step.Fill(step.fill, step.value);
  }

  void read(String field, JsonInput in) {
    firstLaunchField = requireNonNullElse(firstLaunchField, field);
    switch (field) {
      case "kernel" -> kernel = in.name(field);
      case "args" -> {
        if (in.isArray()) {
          positional = in.list(in::value);
        } else {
          in.members(field, name -> named.put(name, in.value()));
        }
      }
      default -> {
        if (inSweep) {
          formulas.put(field, in.list(() -> in.word(field)));
        } else {
          sizes.put(field, in.list(() -> in.whole(field, 0)));
        }
      }
    }
  }

  @Nullable String firstLaunchField() {
    return firstLaunchField;
  }

  Step.Launch launch(@Nullable ProgramChoice program) {
    List<Long> global = inSweep ? List.of() : sizes.get("global");
    if (global == null) {
      throw Problem.request(
          "global",
          "'global' is required: the number of work-items, as a number or 1 to 3 numbers.");
    }
    return new Step.Launch(
        program,
        kernel,
        named,
        positional,
        new WorkSize(
            global,
            sizes.getOrDefault("local", List.of()),
            sizes.getOrDefault("offset", List.of())),
        formulas);
  }
}
