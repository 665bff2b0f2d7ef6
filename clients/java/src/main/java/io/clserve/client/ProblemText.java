package io.clserve.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Writes a problem as a compiler would. */
final class ProblemText {
  private ProblemText() {}

  static String of(JsonNode problem, @Nullable Request<?> request) {
    var text = new StringBuilder(problem.path("detail").asString(""));
    Map<?, ?> program = programOf(request, problem);
    for (String field : List.of("diagnostics", "findings")) {
      for (JsonNode each : problem.path(field)) {
        String file = each.path("file").asString("");
        int line = each.path("line").asInt(0);
        int column = each.path("column").asInt(0);
        String kind = each.path("severity").asString(each.path("kind").asString(""));
        text.append(
            "\n"
                + file
                + ":"
                + line
                + ":"
                + column
                + ": "
                + kind
                + ": "
                + each.path("message").asString(""));
        Object source =
            file.equals("source")
                ? program.get(file)
                : program.get("headers") instanceof Map<?, ?> headers ? headers.get(file) : null;
        if (source instanceof String code && line > 0) {
          code.lines()
              .skip(line - 1L)
              .findFirst()
              .ifPresent(quoted -> text.append("\n" + quoted + "\n" + caret(quoted, column)));
        }
      }
    }
    // A linker's or a driver's error has no place in the source, and is only in the log.
    if (!problem.path("diagnostics").findValuesAsString("severity").contains("error")) {
      text.append("\n" + problem.path("log").asString(""));
    }
    return text.toString().stripTrailing();
  }

  /** The fields that hold the source: a step's if it has its own, or else the execution's. */
  private static Map<?, ?> programOf(@Nullable Request<?> request, JsonNode problem) {
    Map<?, ?> all = Request.fieldsOf(request);
    Map<?, ?> execution =
        all.containsKey("execution") ? Request.fieldsOf(all.get("execution")) : all;
    Map<?, ?> step = execution;
    for (JsonNode index :
        problem.has("stepPath") ? problem.path("stepPath") : List.of(problem.path("step"))) {
      int at = index.asInt(-1);
      step =
          step.get("steps") instanceof List<?> steps && at >= 0 && at < steps.size()
              ? Request.fieldsOf(steps.get(at))
              : Map.of();
    }
    return step.containsKey("source") || step.containsKey("program") ? step : execution;
  }

  /** Compilers count columns in bytes. Tabs are kept, so that it lines up at any tab width. */
  private static String caret(String line, int column) {
    byte[] bytes = line.getBytes(UTF_8);
    String before = new String(bytes, 0, Math.max(0, Math.min(column - 1, bytes.length)), UTF_8);
    return before.replaceAll("[^\t]", " ") + "^";
  }
}
