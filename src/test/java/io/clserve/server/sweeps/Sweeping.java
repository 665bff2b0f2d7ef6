package io.clserve.server.sweeps;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import java.util.Comparator;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** What the tests of sweeps share. */
final class Sweeping {
  /** FAULT picks a way to go wrong, and WORK how long it takes. */
  static final String TWICE =
      """
      #ifndef WORK
      #define WORK 0
      #endif
      kernel void twice(volatile global int* v) {
        size_t i = get_global_id(0);
        for (int turn = 0; turn < WORK; turn++) v[i] += 0;
      #if FAULT == 1
        if (i == 2) return;
      #elif FAULT == 2
        v[1L << 30] = 1;
      #elif FAULT == 3
        while (v[0] != -1) {}
      #elif FAULT == 4
        oops
      #elif FAULT == 5
        v[get_global_size(0)] = 7;
      #endif
        v[i] *= 2;
      }
      """;

  static final String FOUR = "'global': 4, 'args': {'v': [1, 2, 3, 4]}";

  private Sweeping() {}

  static String request(String source, String execution, String rest) {
    return "{\"execution\": "
        + Client.request(source, execution)
        + (rest.isEmpty() ? "" : ", ")
        + rest.replace('\'', '"')
        + "}";
  }

  static Answer sweep(Client at, String source, String execution, String rest) {
    return at.post(
        "/v1/sweeps", "application/json", request(source, execution, rest).getBytes(UTF_8));
  }

  /** Each variant's status, or its error's code, in the order in which they were given. */
  static List<String> outcomes(JsonNode report) {
    return report
        .get("results")
        .valueStream()
        .sorted(Comparator.comparingInt(row -> row.get("index").asInt()))
        .map(row -> row.at("/error/code").asString(row.get("status").asString()))
        .toList();
  }

  static JsonNode row(JsonNode report, int index) {
    return report
        .get("results")
        .valueStream()
        .filter(row -> row.get("index").asInt() == index)
        .findAny()
        .orElseThrow();
  }
}
