package io.clserve.server.sweeps;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Server;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Results have 4 MB here. A sweep needs room for a run's outputs, and for the reference. */
class SweepMemoryTest {
  private static final String SOURCE = "kernel void k(global int* v) { v[get_global_id(0)] = 7; }";
  private static Server server;

  @BeforeAll
  static void start() {
    server = Server.start("clserve.limits.staging-memory=8MB", "clserve.limits.memory-wait=100s");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  private static String fields(int length) {
    return "'global': 64, 'args': {'v': {'length': %d}}".formatted(length);
  }

  private static Answer sweep(int length) {
    return server
        .client()
        .post(
            "/v1/sweeps",
            "{'execution': {'source': '%s', %s}, 'variants': [{'local': 8}, {'local': 16}], 'runs': 1}"
                .formatted(SOURCE, fields(length)));
  }

  @Test
  void aSweepThatCanNeverFitIsRefusedAsTooLarge() {
    server.client().run(SOURCE, fields(700_000)).ok();

    sweep(700_000).problem(413, "too-large", "staging-memory");

    Server.awaitNothingReserved(server.client());
  }

  @Test
  void sweepsThatFitOnlyOneAtATimeTakeTurns() {
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      var sweeps =
          Stream.generate(() -> CompletableFuture.supplyAsync(() -> sweep(450_000), threads))
              .limit(4)
              .toList();

      assertThat(sweeps)
          .allSatisfy(
              sweep ->
                  assertThat(sweep.join().ok().get("results").findValuesAsString("status"))
                      .containsExactly("ok", "ok"));
    }
    Server.awaitNothingReserved(server.client());
  }
}
