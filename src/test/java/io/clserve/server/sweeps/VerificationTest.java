package io.clserve.server.sweeps;

import static io.clserve.server.sweeps.Sweeping.FOUR;
import static io.clserve.server.sweeps.Sweeping.TWICE;
import static io.clserve.server.sweeps.Sweeping.outcomes;
import static io.clserve.server.sweeps.Sweeping.row;
import static io.clserve.server.sweeps.Sweeping.sweep;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class VerificationTest {
  private static final String COPY =
      "kernel void copy(global const float* x, global float* y) { y[get_global_id(0)] ="
          + " x[get_global_id(0)]; }";

  private final Client client = Server.shared().client();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          [1, 2]            | [1.00001, 2]      |                                  | ok
          [1, 2]            | [1.001, 2]        |                                  | wrong
          [1, 1e-7]         | [1, 0]            |                                  | ok
          [1e-9, 2e-9]      | [2e-9, 2e-9]      |                                  | wrong
          [NaN, Infinity]   | [NaN, Infinity]   |                                  | ok
          [NaN, 2]          | [1, 2]            | 'absolute': 1e30                 | wrong
          [1, 2]            | [NaN, 2]          | 'absolute': 1e30                 | wrong
          [1, 2]            | [Infinity, 2]     | 'relative': 1                    | wrong
          [0.1, -0.0]       | [0.1, 0]          | 'relative': 0                    | ok
          [11.5, 2]         | [10, 2]           | 'relative': 0.1, 'absolute': 0.5 | ok
          [11.6, 2]         | [10, 2]           | 'relative': 0.1, 'absolute': 0.5 | wrong
          [3e38, 3e38, 0]   | [3e38, 3e38, 1e-3] |                                 | wrong
          [1e30, 1e30, 5]   | [1e30, 1e30, 6]   |                                  | wrong
          """)
  void comparesFloatsWithinTheTolerance(String got, String want, String tolerance, String status) {
    int length = got.split(",").length;

    JsonNode report =
        sweep(
                client,
                COPY,
                "'global': %d, 'args': [%s, {'length': %d}]".formatted(length, got, length),
                "'runs': 1, 'expect': {'y': %s}, 'tolerance': {%s}"
                    .formatted(want, Objects.toString(tolerance, "")))
            .ok();

    assertThat(outcomes(report)).containsExactly(status);
  }

  @Test
  void comparesIntegersExactlyAndVectorsWithoutTheirPadding() {
    String source =
        "kernel void k(global long* n, global float3* p) { n[0] += 1; p[0] += 1; ((global float*)"
            + " p)[3] = 9; }";
    String execution = "'global': 1, 'args': [['9007199254740992'], [[1, 2, 3]]]";
    String rest = "'tolerance': {'absolute': 5}, 'expect': {'n': ['%s'], 'p': [2, 3, 4]}";

    assertThat(outcomes(sweep(client, source, execution, rest.formatted("9007199254740993")).ok()))
        .containsExactly("ok");
    assertThat(outcomes(sweep(client, source, execution, rest.formatted("9007199254740992")).ok()))
        .containsExactly("wrong");
  }

  @Test
  void verifiesResidentBuffersWithoutChangingOrLosingThem() {
    // Kept from a kernel, so the server has no copy to restore it from.
    String input =
        client.run(TWICE, FOUR + ", 'keep': ['v']").ok().at("/outputs/v/buffer").asString();
    String right = client.post("/v1/buffers", "{'dtype': 'int64', 'data': [4, 8, 12, 16]}").id();
    String execution = "'global': 4, 'args': {'v': {'buffer': '%s'}}".formatted(input);

    JsonNode expected =
        sweep(
                client,
                TWICE,
                execution,
                "'vary': {'defines': {'FAULT': [1, 2, 5]}}, 'expect': {'v': {'buffer': '%s'}}"
                    .formatted(right))
            .ok();
    JsonNode unvaried =
        sweep(client, TWICE, execution, "'variants': [{'defines': {'FAULT': 1}}, {}]").ok();

    assertThat(outcomes(expected)).containsExactly("wrong", "kernel-crashed", "wrong");
    assertThat(row(expected, 2).get("maxError").asDouble()).isZero();
    assertThat(outcomes(unvaried)).containsExactly("wrong", "ok");
    assertThat(Samples.ints(client.get("/v1/buffers/" + input + "/data").bytes()))
        .containsExactly(2, 4, 6, 8);
    List.of(input, right).forEach(id -> client.delete("/v1/buffers/" + id).expect(204));
    Server.awaitNothingReserved(client);
  }

  @Test
  void paddingThatCameWithTheDataIsNotCompared() {
    String source = "kernel void k(global float3* p) { p[0] += 1; ((global float*) p)[3] = PAD; }";

    JsonNode report =
        sweep(
                client,
                source,
                "'global': 1, 'args': [[[1, 2, 3, 9]]]",
                "'vary': {'defines': {'PAD': [0, 5]}}, 'expect': {'p': [[2, 3, 4]]}")
            .ok();

    assertThat(outcomes(report)).containsExactly("ok", "ok");
  }

  @Test
  void nullLeavesAMacroUndefinedAndStructsAreComparedAsBytes() {
    String source =
        """
        typedef struct { float x; } S;
        kernel void k(global S* s) {
        #ifdef MORE
          s->x = 1;
        #endif
        }
        """;

    JsonNode report =
        sweep(
                client,
                source,
                "'global': 1, 'args': [{'length': 1}], 'options': '-DMORE'",
                "'vary': {'defines': {'MORE': [false, null]}}")
            .ok();

    assertThat(outcomes(report)).containsExactly("ok", "wrong");
    assertThat(Sweeping.row(report, 1).get("variant").toString())
        .isEqualTo("{\"defines\":{\"MORE\":null}}");
    assertThat(report.get("warnings").toString()).contains("'s'", "compared exactly");
  }
}
