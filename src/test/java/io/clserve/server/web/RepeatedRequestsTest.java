package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.util.ArrayList;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The same request over resident buffers again, for which the server keeps its plan. */
class RepeatedRequestsTest {
  private static final String SOURCE =
      """
      kernel void add(global int* sum, global const int* v, int times) {
        sum[0] += times * v[0];
      }
      """;

  private final Client client = Server.shared().client();
  private final String sum = client.post("/v1/buffers", "{'dtype': 'int32', 'data': [0]}").id();

  /** Adds 3 and then 2 × 20 to the sum, and ends with its other buffers swapped. */
  private String fields() {
    return """
    'buffers': {'sum': {'buffer': '%s'}, 'a': [3], 'b': [20]}, 'outputs': ['sum', 'a'], 'keep': ['b'],
    'steps': [{'global': 1, 'args': [{'buffer': 'sum'}, {'buffer': 'a'}, 1]},
              {'swap': ['a', 'b']},
              {'global': 1, 'args': [{'buffer': 'sum'}, {'buffer': 'a'}, 'len(a) + 1']}]
    """
        .formatted(sum);
  }

  @Test
  void eachRunHasTheRequestsOwnDataAndKeepsABufferOfItsOwn() {
    var kept = new ArrayList<String>();
    for (int run = 1; run <= 4; run++) {
      Answer answer = client.run(SOURCE, fields());

      assertThat(answer.data("sum")).isEqualTo("[" + 43 * run + "]");
      assertThat(answer.data("a")).isEqualTo("[20]");
      kept.add(answer.ok().at("/outputs/b/buffer").asString());
    }
    assertThat(kept).doesNotHaveDuplicates();
    for (String id : kept) {
      assertThat(client.get("/v1/buffers/" + id + "/data").bytes()).containsExactly(3, 0, 0, 0);
      client.delete("/v1/buffers/" + id).expect(204);
    }
  }

  @Test
  void runsAtTheSameTimeShareNothingButTheBuffer() throws Exception {
    Callable<Answer> run =
        () -> {
          // It overwrites the memory in which another run's body arrived.
          client.run(SOURCE, " ".repeat(400) + "'global': 1, 'args': [[7], [8], 9]").ok();
          return client.run(SOURCE, fields().replace("'keep': ['b'],", ""));
        };
    var sums = new ArrayList<Integer>();
    try (var threads = Executors.newFixedThreadPool(4)) {
      for (Future<Answer> answer : threads.invokeAll(Collections.nCopies(24, run))) {
        sums.add((int) answer.get().numbers("sum")[0]);
      }
    }
    assertThat(sums)
        .containsExactlyInAnyOrderElementsOf(
            IntStream.rangeClosed(1, 24).mapToObj(runs -> 43 * runs).toList());
  }

  @Test
  void aDeletedProgramOrBufferIsMissedAtOnce() {
    String stored = Client.request(Kernels.ADD + "// " + sum, "'options': ''");
    String program = client.post("/v1/programs", stored).id();
    String run =
        "{'program': '%s', 'global': 1, 'args': [{'buffer': '%s'}, 1]}".formatted(program, sum);
    client.post("/v1/executions", run).ok();
    assertThat(client.post("/v1/executions", run).ok().get("cache").asString()).isEqualTo("hit");

    client.delete("/v1/programs/" + program).expect(204);
    client.post("/v1/executions", run).problem(404, "program-not-found");

    client.post("/v1/programs", stored).id();
    client.post("/v1/executions", run).ok();
    client.delete("/v1/buffers/" + sum).expect(204);
    client.post("/v1/executions", run).problem(404, "buffer-not-found");
  }
}
