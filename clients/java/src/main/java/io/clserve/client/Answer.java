package io.clserve.client;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * A body that has been read.
 *
 * @param json missing if the body has none
 * @param text the body, unless it is data
 */
record Answer(JsonNode json, Map<String, Tensor> tensors, String text) {
  /** Moves the tensors to a new answer. An idle connection holds on to its last one. */
  Answer detached() {
    if (tensors.isEmpty()) {
      return this;
    }
    var moved = Collections.unmodifiableMap(new LinkedHashMap<>(tensors));
    tensors.clear();
    return new Answer(json, moved, text);
  }

  static Answer ofText(String text) {
    try {
      return new Answer(Json.MAPPER.readTree(text), Map.of(), text);
    } catch (JacksonException e) {
      return new Answer(Json.MAPPER.missingNode(), Map.of(), text);
    }
  }
}
