package io.clserve.server.contexts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Remote;
import io.clserve.testing.Server;
import java.io.IOException;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;

/** However a context ends, it tells why, leaves nothing behind, and harms no other. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ContextEndsTest {
  private static final Client CLIENT = Server.shared().client();
  private static final String LAUNCH =
      "{'op': 'buffer', 'id': 3, 'bytes': 4}, {'op': 'launch', 'kernel': 2, 'global': [1], 'args':"
          + " [{'index': 0, 'memory': 3}]}";

  private static Remote bystander;

  /** It falls silent first and is looked at last, so that the other tests fill the wait. */
  private static Remote silent;

  private static ProcessHandle silentWorker;

  @BeforeAll
  static void open() {
    silent = new Remote(CLIENT);
    silentWorker = newestWorker();
    silent.run("{'op': 'buffer', 'id': 1, 'bytes': 1000000}").ints();
    silent.fallSilent();
    bystander = new Remote(CLIENT);
    bystander
        .run("{'op': 'buffer', 'id': 1, 'bytes': 4}, {'op': 'write', 'buffer': 1, 'bytes': 4}", 42)
        .ints();
  }

  @AfterEach
  void theBystanderGoesOn() {
    assertThat(bystander.run("{'op': 'read', 'buffer': 1, 'bytes': 4}").ints()).containsExactly(42);
  }

  @AfterAll
  static void close() {
    bystander.close();
    silent.close();
  }

  private static ProcessHandle newestWorker() {
    JsonNode all = CLIENT.get("/actuator/contexts").ok().get("contexts");
    return ProcessHandle.of(all.get(all.size() - 1).get("pid").asLong()).orElseThrow();
  }

  private static void awaitEnd(ProcessHandle worker) {
    await().atMost(Server.PATIENCE).until(() -> !worker.isAlive());
  }

  private static double metric(String series) {
    String line =
        CLIENT
            .get("/actuator/prometheus")
            .text()
            .lines()
            .filter(each -> each.startsWith(series + " "))
            .findFirst()
            .orElseThrow();
    return Double.parseDouble(line.substring(series.length()));
  }

  @Test
  void aCrashIsToldToEveryLaterRequest() {
    String crashes = "clserve_context_ends_total{device=\"cpu-0\",reason=\"crash\"}";
    double before = metric(crashes);
    try (var remote = new Remote(CLIENT)) {
      remote.kernel(1, Kernels.CRASH);

      remote.send(LAUNCH).problem(422, "kernel-crashed", "cpu-0", "index outside a buffer");
      remote.send("").problem(410, "context-lost", "A kernel crashed");
      remote.beat().problem(410, "context-lost", "A kernel crashed");
      assertThat(metric(crashes)).isEqualTo(before + 1);
    }
  }

  @Test
  void aCompilerThatCrashesInItsWorkerEndsIt() {
    try (var remote = new Remote(CLIENT)) {
      CLIENT
          .post(
              remote.path + "/programs",
              "{'id': 1, 'units': [{'source': '#pragma clang __debug crash'}]}")
          .problem(410, "context-lost", "The compiler crashed");
    }
  }

  @Test
  void aCommandPastItsTimeEndsIt() {
    try (var remote = new Remote(CLIENT, ", 'timeoutMs': 300")) {
      ProcessHandle worker = newestWorker();
      remote.build(1, Kernels.ENDLESS);

      remote
          .send("{'op': 'kernel', 'id': 2, 'program': 1, 'name': 'spin'}," + LAUNCH)
          .problem(422, "kernel-timeout", "after 300 ms");
      awaitEnd(worker);
    }
  }

  @Test
  void hangingUpDuringABatchEndsIt() throws IOException {
    try (var remote = new Remote(CLIENT, ", 'timeoutMs': 600000")) {
      ProcessHandle worker = newestWorker();
      remote.kernel(1, Kernels.ENDLESS);
      byte[] batch = remote.next(LAUNCH);

      try (Socket socket =
          CLIENT.raw(
              "POST %s/batches HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
                  .formatted(remote.path, batch.length))) {
        socket.getOutputStream().write(batch);
        await()
            .atMost(Server.PATIENCE)
            .until(() -> Server.workers(CLIENT, "busy").contains(worker));
        remote.beat().expect(204);
      }

      awaitEnd(worker);
      remote.beat().problem(410, "context-lost", "hung up");
    }
  }

  @Test
  void deletingItEndsItsBatch() {
    var remote = new Remote(CLIENT, ", 'timeoutMs': 600000");
    ProcessHandle worker = newestWorker();
    remote.kernel(1, Kernels.ENDLESS);
    CompletableFuture<Answer> running =
        CompletableFuture.supplyAsync(() -> remote.send(LAUNCH), Thread::startVirtualThread);
    Server.awaitSpinning(CLIENT);

    remote.close();

    running.join().problem(410, "context-lost", "deleted");
    remote.beat().problem(404, "context-not-found");
    awaitEnd(worker);
  }

  @Test
  void aWorkerThatIsKilledEndsIt() {
    try (var remote = new Remote(CLIENT)) {
      newestWorker().destroyForcibly();

      await()
          .atMost(Server.PATIENCE)
          .untilAsserted(() -> remote.beat().problem(410, "context-lost", "killed"));
    }
  }

  @Test
  void theNextContextFindsNothingOfADeletedOne() {
    String create =
        "{'op': 'buffer', 'id': 1, 'bytes': 4}, {'op': 'read', 'buffer': 1, 'bytes': 4}, {'op':"
            + " 'write', 'buffer': 1, 'bytes': 4}";
    for (int round = 0; round < 2; round++) {
      try (var remote = new Remote(CLIENT)) {
        assertThat(remote.run(create, 7).ints()).containsExactly(0);
      }
    }
    Kernels.assertWorks(CLIENT);
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void silenceEndsItAndFreesItsWorkerAndMemory() {
    awaitEnd(silentWorker);

    silent.beat().problem(410, "context-lost", "no heartbeat for 20000 ms");
    assertThat(
            CLIENT
                .get("/v1/contexts")
                .ok()
                .get("contexts")
                .valueStream()
                .map(each -> each.get("id")))
        .containsExactly(bystander.opened.get("id"));
    assertThat(metric("clserve_contexts{device=\"cpu-0\"}")).isEqualTo(1);
    assertThat(metric("clserve_context_memory_bytes{device=\"cpu-0\"}")).isEqualTo(4);
  }
}
