package io.clserve.client;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Remembers the ids of the sources that were run lately, so that each is sent only once. */
final class ProgramIds {
  private static final int MAX_ENTRIES = 256;
  private static final List<String> FIELDS = List.of("source", "options", "headers");

  private final Map<List<?>, String> ids = new LinkedHashMap<>(16, 0.75f, true);

  /**
   * Sends the execution with its id if that is known, and else, or if the server has lost it, with
   * its source.
   */
  Answer send(Execution execution, Function<Execution, Answer> sender) {
    if (!execution.fields.containsKey("source") || execution.fields.containsKey("program")) {
      return sender.apply(execution);
    }
    List<?> key = FIELDS.stream().map(execution.fields::get).toList();
    String id = get(key);
    if (id != null) {
      Execution byId = execution.set("program", id);
      FIELDS.forEach(byId.fields::remove);
      try {
        return sender.apply(byId);
      } catch (ClserveException e) {
        if (!e.code().equals("program-not-found")) {
          throw e;
        }
      }
    }
    Answer answer = sender.apply(execution);
    // The answer names the first launch's program, which may be a step's own.
    if (answer.json().path("program").isString() && !hasOwnProgram(execution.fields.get("steps"))) {
      put(key, answer.json().path("program").asString());
    }
    return answer;
  }

  private static boolean hasOwnProgram(@Nullable Object steps) {
    return steps instanceof List<?> list
        && list.stream()
            .anyMatch(
                step -> {
                  Map<?, ?> fields = Request.fieldsOf(step);
                  return fields.containsKey("source")
                      || fields.containsKey("program")
                      || hasOwnProgram(fields.get("steps"));
                });
  }

  private synchronized @Nullable String get(List<?> key) {
    return ids.get(key);
  }

  private synchronized void put(List<?> key, String id) {
    ids.put(key, id);
    if (ids.size() > MAX_ENTRIES) {
      ids.remove(ids.keySet().iterator().next());
    }
  }
}
