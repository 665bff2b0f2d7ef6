package io.clserve.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** With three workers a tenant runs one execution at a time, and its others wait. */
class QueueTest {
  private static final String ONE_AT_A_TIME = "clserve.workers.max-per-device=3";
  private static final String ADD = "'global': 1, 'args': {'v': [1], 'n': 2}";
  private static final String COUNT =
      "kernel void count(volatile global long* v, long n) { while (v[0] < n) v[0]++; }";

  /** A job waits without limit. */
  private static String addAsJob(Client client) {
    return "/v1/jobs/" + client.async().run(Kernels.ADD, ADD).id();
  }

  private static void assertAdded(Client client, String job) {
    client.get(job + "?waitMs=100000").ok();
    assertThat(client.get(job + "/result").data("v")).isEqualTo("[3]");
  }

  @Test
  void aRequestIsRefusedAfterTheQueueWaitAndAJobWaitsOn() {
    try (Server server = Server.start(ONE_AT_A_TIME, "clserve.limits.queue-wait=1s")) {
      Client client = server.client();
      assertAdded(client, addAsJob(client));
      String endless =
          client
              .async()
              .run(Kernels.ENDLESS, "'global': 1, 'args': [[0]], 'timeoutMs': 600000")
              .id();
      await()
          .atMost(Server.PATIENCE)
          .until(
              () -> client.get("/v1/jobs/" + endless).ok().get("state").asString(),
              "running"::equals);
      String waiting = addAsJob(client);

      Answer refused = client.run(Kernels.ADD, ADD);

      refused.problem(429, "overloaded", "within 1000 ms", "clserve.limits.queue-wait");
      assertThat(refused.header("Retry-After")).isNotEmpty();
      client.delete("/v1/jobs/" + endless).expect(204);
      assertAdded(client, waiting);
    }
  }

  private static Answer count(Client client, long to, int timeoutMs) {
    return client.run(
        COUNT,
        "'global': 1, 'args': {'v': [0], 'n': %d}, 'timeoutMs': %d".formatted(to, timeoutMs));
  }

  private static Answer countBehindAnother(Client client, long to, int timeoutMs) {
    var first = CompletableFuture.supplyAsync(() -> count(client, 1L << 30, 100_000));
    await()
        .atMost(Server.PATIENCE)
        .pollInterval(Duration.ofMillis(5))
        .until(() -> first.isDone() || !Server.workers(client, "busy").isEmpty());
    Answer second = count(client, to, timeoutMs);
    assertThat(first.join().data("v")).isEqualTo("[" + (1L << 30) + "]");
    return second;
  }

  /** Its thread is still asleep when the thread that frees the worker sends it. */
  @Test
  void aRunThatWaitedIsStillHeldToItsTimeout() {
    try (Server server = Server.start(ONE_AT_A_TIME)) {
      Client client = server.client();
      for (int timeoutMs : new int[] {150, 600}) {
        // After this, the worker has the program and the memory of both requests.
        assertThat(countBehindAnother(client, 7, 100_000).data("v")).isEqualTo("[7]");

        countBehindAnother(client, Long.MAX_VALUE, timeoutMs).problem(422, "kernel-timeout");
      }
    }
  }
}
