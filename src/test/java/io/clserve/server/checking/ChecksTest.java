package io.clserve.server.checking;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ChecksTest {
  private final Client client = Server.shared().client();

  private Answer check(String source, String fields) {
    return client.run(source, fields + ", 'check': true, 'timeoutMs': 120000");
  }

  private static List<String> places(JsonNode answer) {
    return answer
        .get("findings")
        .valueStream()
        .map(
            each ->
                "%s %s:%d"
                    .formatted(
                        each.get("kind").asString(),
                        each.get("file").asString(),
                        each.get("line").asInt()))
        .toList();
  }

  @Test
  void findsAnOverrunOfOneElementAndLosesNoFindingAmongRepeats() {
    String source =
        """
        #include "lib/get.h"
        kernel void k(global const int* x, global int* y) {
          int i = get_global_id(0);
          int before = get(x, i - 2000);
          y[i + SHIFT] = i;
        }
        """;

    JsonNode answer =
        check(
                source,
                """
                'global': 2000, 'args': [[1], {'length': 2000}], 'options': '-DSHIFT=1',
                'headers': {'lib/get.h': 'inline int get(global const int* x, int i) {\\n return x[i];\\n}'}
                """)
            .ok();

    assertThat(places(answer))
        .containsExactly("invalid-read lib/get.h:2", "invalid-write source:5");
    assertThat(answer.at("/findings/0/count").asInt()).isEqualTo(2000);
    assertThat(answer.at("/findings/0/message").asString()).contains("byte -8000");
    assertThat(answer.at("/findings/1/count").asInt()).isEqualTo(1);
    assertThat(answer.at("/findings/1/message").asString()).contains("byte 8000", "(1999,0,0)");
    assertThat(answer.at("/outputs/y/data/1999").asInt()).isEqualTo(1998);
  }

  @Test
  void aHeaderThatNamesItselfHasThatNameInTheBuildLog() {
    String headers = "{'0.h': '#line 1 \\\"own.h\\\"\\n\\n#error no\\n'}";

    check("#include \"0.h\"", "'global': 1, 'args': [], 'headers': " + headers)
        .problem(422, "build-failed", "own.h:2:");
  }

  @Test
  void findsARaceAndADivergentBarrierEvenWithoutALocalSize() {
    String source =
        """
        kernel void k(global int* v) {
          local int shared[8];
          int i = get_local_id(0);
          shared[i] = i;
          v[i] = shared[7 - i];
          if (i < 4)
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        """;

    JsonNode answer = check(source, "'global': 8, 'args': [{'length': 8}]").ok();

    assertThat(places(answer))
        .hasSize(2)
        .contains("barrier-divergence source:7")
        .containsAnyOf("data-race source:4", "data-race source:5");
    assertThat(answer.get("findings").toString())
        .contains("Only 4 out of 8", "The other place is source:");
  }

  @Test
  void tellsABadIndexAndABadAlignmentFromSoundAtomics() {
    String source =
        """
        kernel void k(global int* count, global const int* x, global int* y) {
          int table[2] = {0, 0};
          atomic_inc(count);
          y[get_global_id(0)] = table[x[0]] +
              *(global const int*)((global const char*)x + 1);
        }
        """;

    JsonNode answer = check(source, "'global': 4, 'args': [[0], [2, 0], {'length': 4}]").ok();

    assertThat(places(answer))
        .containsExactly(
            "invalid-read source:4", "array-bounds source:4", "misaligned-access source:5");
  }

  @Test
  void aCrashSuggestsTheCheckThatFindsItsLine() {
    String fields = "'global': 1, 'args': [[0]]";

    client.run(Kernels.CRASH, fields).problem(422, "kernel-crashed", "\"check\": true");

    assertThat(places(check(Kernels.CRASH, fields).ok())).containsExactly("invalid-write source:1");
    assertThat(client.get("/v1/devices").text() + client.get("/v1/platforms").text())
        .doesNotContainIgnoringCase("oclgrind")
        .doesNotContain("simulator");
    client
        .run(Kernels.ADD, "'global': 1, 'device': 'simulator'")
        .problem(422, "no-matching-device");
  }

  @Test
  void aTimeOutKeepsWhatWasFound() {
    String source = "kernel void k(volatile global int* v) {\n v[1] = 1;\n while (v[0] == 0) {}\n}";

    JsonNode problem =
        client
            .run(source, "'global': 1, 'args': [[0]], 'check': true, 'timeoutMs': 2000")
            .problem(422, "kernel-timeout", "small input");

    assertThat(places(problem)).containsExactly("invalid-write source:2");
  }

  @Test
  void aJobChecksACopyOfAResidentBuffer() {
    String buffer = client.post("/v1/buffers", "{'dtype': 'int32', 'data': [1, 2]}").id();
    String source =
        "typedef int number;\n"
            + "kernel void k(global number* v) { v[get_global_id(0)] += 5; printf(\"hi\"); }";

    String job =
        "/v1/jobs/"
            + client
                .async()
                .run(
                    source,
                    "'global': 2, 'args': [{'buffer': '%s'}], 'outputs': ['v'], 'check': true"
                        .formatted(buffer))
                .id();
    client.get(job + "?waitMs=100000");

    Answer result = client.get(job + "/result");
    assertThat(result.data("v")).isEqualTo("[6,7]");
    assertThat(result.ok().get("stdout").asString()).isEqualTo("hihi");
    assertThat(result.warnings()).singleElement().asString().contains("copies");
    assertThat(Samples.ints(client.get("/v1/buffers/" + buffer + "/data").bytes()))
        .containsExactly(1, 2);
    client
        .accept("application/x-npy")
        .get(job + "/result")
        .problem(406, "unsupported-format", "findings");
    client.delete(job).expect(204);
    client.delete("/v1/buffers/" + buffer).expect(204);
    Server.awaitNothingReserved(client);
  }

  @Test
  void refusesWhatACheckCannotDo() {
    check(Kernels.ADD, "'global': 1, 'args': [[1], 1], 'keep': ['v']")
        .problem(400, "invalid-request", "'keep'");
    check(Kernels.ADD, "'global': 1, 'args': [{'length': 100000000}, 1]")
        .problem(413, "too-large", "simulator");
    client
        .accept("application/x-npy")
        .run(Kernels.ADD, "'global': 1, 'args': [[1], 1], 'check': true")
        .problem(406, "unsupported-format", "findings");
  }

  @Test
  void theSimulatorsCompilerIsConfinedAndGivesTheUsersLines() {
    Path secret = Server.shared().dataDir().resolveSibling("log");

    JsonNode problem =
        check("\n#include \"" + secret + "\"", "'global': 1, 'options': '-DA'")
            .problem(422, "build-failed");

    assertThat(problem.at("/diagnostics/0/file").asString()).isEqualTo("source");
    assertThat(problem.at("/diagnostics/0/line").asInt()).isEqualTo(2);
    assertThat(problem.toString()).doesNotContain("Started");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          saxpy  | 'global': 2, 'args': [2, [1, 2], [3, 4]]
          matmul | 'global': [16, 16], 'args': [2, 1, 3, [1, 2, 3, 4, 5, 6], [1, 2, 3], {'length': 2}]
          matmul-tunable | 'global': [4, 4], 'options': '-DGROUP=4 -DWORK=2', 'args': [2, 1, 3, [1, 2, 3, 4, 5, 6], [1, 2, 3], {'length': 2}]
          reduce | 'global': 8, 'local': 4, 'args': [5, [1, 2, 3, 4, 5], {'length': 4}, {'length': 2}]
          blur   | 'global': [2, 2], 'args': [{'shape': [2, 2, 4]}, {'shape': [2, 2, 4]}, 1]
          nbody  | 'buffers': {'p': [0, 0, 0, 1, 1, 1, 1, 1], 'v': {'length': 2}}, 'steps': [{'kernel': 'kick', 'global': 2, 'args': [{'buffer': 'p'}, {'buffer': 'v'}, 1]}, {'kernel': 'drift', 'global': 2, 'args': [{'buffer': 'p'}, {'buffer': 'v'}, 1]}]
          mandelbrot | 'global': [4, 4], 'args': [[0, 0], 4, 20, {'shape': [4, 4, 4]}]
          heat   |
          bfs    |
          """)
  void findsNothingInTheExamples(String name, String fields) {
    String request =
        fields != null ? fields : Kernels.example(name + ".json").strip().replaceAll("^\\{|}$", "");

    assertThat(places(check(Kernels.example(name + ".cl"), request).ok())).isEmpty();
  }

  @Test
  void findsAReadOfAnEmptyBufferAndSaysInWhichKernel() {
    String source =
        """
        int first(global const int* x) { return x[0]; }
        kernel void a(global const int* x, global int* y) { y[0] = first(x); }
        kernel void b(global const int* x, global int* y) { y[0] = first(x); }
        """;
    String step = "{'kernel': '%s', 'global': 1, 'args': [[], [0]]}";

    JsonNode answer =
        check(source, "'steps': [" + step.formatted("a") + ", " + step.formatted("b") + "]").ok();

    assertThat(places(answer)).containsExactly("invalid-read source:1", "invalid-read source:1");
    assertThat(answer.get("findings").findValuesAsString("kernel")).containsExactly("a", "b");
  }
}
