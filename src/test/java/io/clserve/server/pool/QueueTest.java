package io.clserve.server.pool;

import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.time.Duration;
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

  private record Second(Answer answer, boolean hasWaited) {}

  private static Second countBehindAnother(Client client, long firstTo, long to, int timeoutMs) {
    var first = supplyAsync(() -> count(client, firstTo, 100_000), Thread::startVirtualThread);
    var often = await().atMost(Server.PATIENCE).pollInterval(Duration.ofMillis(5));
    often.until(() -> first.isDone() || !Server.workers(client, "busy").isEmpty());
    var second = supplyAsync(() -> count(client, to, timeoutMs), Thread::startVirtualThread);
    int waiting =
        often.until(
            () -> client.get("/actuator/pool").ok().get("waiting").asInt(),
            requests -> requests > 0 || first.isDone());
    assertThat(first.join().data("v")).isEqualTo("[" + firstTo + "]");
    return new Second(second.join(), waiting > 0);
  }

  /** Its thread is still asleep when the thread that frees the worker sends it. */
  @Test
  void aRunThatWaitedIsStillHeldToItsTimeout() {
    try (Server server = Server.start(ONE_AT_A_TIME)) {
      Client client = server.client();
      for (int timeoutMs : new int[] {150, 600}) {
        // The first run grows until the second is seen in the queue behind it.
        boolean haveWaited = false;
        for (long firstTo = 1L << 28; !haveWaited; firstTo *= 2) {
          // After this, the worker has the program and the memory of both requests.
          Second quick = countBehindAnother(client, firstTo, 7, 100_000);
          assertThat(quick.answer().data("v")).isEqualTo("[7]");

          Second endless = countBehindAnother(client, firstTo, Long.MAX_VALUE, timeoutMs);

          endless.answer().problem(422, "kernel-timeout");
          haveWaited = quick.hasWaited() && endless.hasWaited();
        }
      }
    }
  }
}
