package io.clserve.client;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * What an execution or a function gave.
 *
 * @param outputs those that were returned
 * @param kept those that stay on the device, which the caller should close
 * @param stdout its {@code printf} text
 * @param findings empty unless it was a check
 * @param fields all of the answer but its data, such as {@code cache} and {@code rounds}
 */
public record Result(
    Map<String, Tensor> outputs,
    Map<String, ResidentBuffer> kept,
    String device,
    String stdout,
    List<String> warnings,
    List<Finding> findings,
    Timing timing,
    Map<String, Object> fields) {
  static Result of(Answer answer, Transport transport) {
    JsonNode json = answer.json();
    var kept = new LinkedHashMap<String, ResidentBuffer>();
    json.path("outputs")
        .forEachEntry(
            (name, output) -> {
              if (output.has("buffer")) {
                kept.put(name, new ResidentBuffer(transport, output.path("buffer").asString()));
              }
            });
    return new Result(
        answer.tensors(),
        Collections.unmodifiableMap(kept),
        json.path("device").asString(),
        json.path("stdout").asString(),
        Json.list(json.path("warnings"), String.class),
        Json.list(json.path("findings"), Finding.class),
        Json.as(json.path("timing"), Timing.class),
        Json.fields(json));
  }

  /**
   * Returns whether it was stopped early. Its {@link #fields} then have the {@code rounds} that
   * ran.
   */
  public boolean stopped() {
    return Boolean.TRUE.equals(fields.get("stopped"));
  }

  /** Returns an output, or throws an exception that names those it has. */
  public Tensor output(String name) {
    Tensor output = outputs.get(name);
    if (output == null) {
      throw new IllegalArgumentException(
          "There is no output '%s'. The outputs are %s.".formatted(name, outputs.keySet()));
    }
    return output;
  }
}
