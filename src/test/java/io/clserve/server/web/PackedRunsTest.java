package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The way that small runs take on a GPU, switched on for the CPU. */
class PackedRunsTest {
  private static final String MIX =
      """
      kernel void mix3(global int* sums, global const int* a, global int* zeros, constant int* b, int n) {
        size_t i = get_global_id(0);
        sums[i] += a[i] + b[i % n] + zeros[i];
        zeros[i] += 7;
      }\
      """;

  private static Server server;
  private final Client client = server.client();

  @BeforeAll
  static void start() {
    server = Server.start("clserve.workers.pack-size=16KB", "clserve.workers.spin=50us");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void concurrentCallsOnBothSidesOfThePackSizeGetTheirOwnAnswers() throws Exception {
    try (var threads = Executors.newFixedThreadPool(8)) {
      for (Future<Object> call :
          threads.invokeAll(
              IntStream.range(0, 120)
                  .<Callable<Object>>mapToObj(seed -> Executors.callable(() -> mix(seed)))
                  .toList())) {
        call.get();
      }
    }
  }

  private void mix(int seed) {
    var random = new Random(seed);
    int[] sums = random.ints(1 + random.nextInt(1600), -999, 999).toArray();
    int[] a = random.ints(sums.length + random.nextInt(9), -999, 999).toArray();
    int[] b = random.ints(1 + random.nextInt(70), -999, 999).toArray();

    Answer answer =
        client.run(
            MIX,
            "'global': %d, 'local': 1, 'timing': %s, 'args': [%s, %s, {'length': %d}, %s, %d]"
                .formatted(
                    sums.length,
                    seed % 3 != 0,
                    Arrays.toString(sums),
                    Arrays.toString(a),
                    sums.length,
                    Arrays.toString(b),
                    b.length));

    assertThat(answer.ok().at("/timing/kernelUs").isNull()).isEqualTo(seed % 3 == 0);
    assertThat(answer.numbers("sums"))
        .containsExactly(
            IntStream.range(0, sums.length)
                .mapToDouble(i -> sums[i] + a[i] + b[i % b.length])
                .toArray());
    assertThat(answer.numbers("zeros")).hasSize(sums.length).containsOnly(7);
    assertThat(answer.warnings()).isEmpty();
  }

  @Test
  void warnsOfAWritePastTheEndOnce() {
    Answer overrun = client.run(Kernels.ADD, "'global': 4, 'args': [[1, 2, 3], 1]");

    assertThat(overrun.data("v")).isEqualTo("[2,3,4]");
    assertThat(overrun.warnings()).singleElement().asString().contains("past the end of 'v'");
    assertThat(client.run(Kernels.ADD, "'global': 3, 'args': [[1, 2, 3], 1]").warnings()).isEmpty();
  }

  @Test
  void readsAResidentBufferAndKeepsItThroughATimeOut() {
    String wait =
        "kernel void k(global const int* a, volatile global int* v) { while (v[0] < a[1]) {} v[0]"
            + " += a[0]; }";
    String id = client.post("/v1/buffers", "{'dtype': 'int32', 'data': [30, 0]}").id();
    String resident = "{'buffer': '%s'}".formatted(id);
    client.run(Kernels.ADD, "'global': 2, 'args': [%s, 5]".formatted(resident)).ok();

    client
        .run(wait, "'global': 1, 'timeoutMs': 300, 'args': [%s, [0]]".formatted(resident))
        .problem(422, "kernel-timeout");

    assertThat(client.run(wait, "'global': 1, 'args': [%s, [7]]".formatted(resident)).data("v"))
        .isEqualTo("[42]");
  }

  @Test
  void returnsPrintedTextAndEmptyBuffers() {
    Answer answer =
        client.run(
            "kernel void say(global const int* v, global int* none) { printf(\"%d\\n\", v[0]); }",
            "'global': 1, 'args': [[42], []]");

    assertThat(answer.ok().get("stdout").asString()).isEqualTo("42\n");
    assertThat(answer.data("none")).isEqualTo("[]");
  }

  @Test
  void recoversFromACrashAndATimeOut() {
    client.run(Kernels.CRASH, "'global': 1, 'args': [[0]]").problem(422, "kernel-crashed");
    client
        .run(Kernels.ENDLESS, "'global': 1, 'timeoutMs': 300, 'args': [[0]]")
        .problem(422, "kernel-timeout");

    Kernels.assertWorks(client);
  }
}
