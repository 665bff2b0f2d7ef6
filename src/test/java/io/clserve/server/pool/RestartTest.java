package io.clserve.server.pool;

import static io.clserve.testing.Server.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** One server is killed in the middle of a kernel, and another takes over its folders. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RestartTest {
  /** The program in {@code format-1}, a data folder as the first release wrote it. */
  private static final String OLD_PROGRAM =
      "f79b2e74a99f271d78ead83e70d205734db53de815ff5b95998f7f87b92f3cb4";

  private static final String ONE = "'global': 1, 'args': [[1], 2]";
  private static final String FOR_EVER = "'global': 1, 'args': [[0]], 'timeoutMs': 600000";
  private static final List<UnaryOperator<byte[]>> DAMAGE =
      List.of(
          _ -> new byte[0],
          bytes -> Arrays.copyOf(bytes, bytes.length / 2),
          bytes -> {
            bytes[bytes.length / 2] ^= 1;
            return bytes;
          });

  @TempDir static Path data;
  @TempDir static Path work;
  private static Server server;
  private static Client client;
  private static JsonNode stored;
  private static String buffer;
  private static String job;

  private static List<ProcessHandle> orphans;
  private static File abandoned;

  private static Server start() {
    return Server.start(
        "clserve.data-dir=" + data, "clserve.work-dir=" + work, "clserve.shutdown-grace=10s");
  }

  @BeforeAll
  static void killAndRestart() throws Exception {
    FileUtils.copyDirectory(new File("src/test/resources/format-1"), data.toFile());
    try (Server first = start()) {
      Client before = first.client();
      for (int i = 0; i < DAMAGE.size(); i++) {
        before.run(Kernels.ADD + "//" + i, ONE).ok();
      }
      damageTheCache();
      stored = before.post("/v1/programs", "{'source': '" + Kernels.ADD + "'}").expect(201).json();
      buffer = before.post("/v1/buffers", "{'bytes': 4}").id();
      String onBuffer =
          "'global': 1, 'timeoutMs': 600000, 'args': [[0]], 'device': '" + buffer + "'";
      job = before.async().run(Kernels.ENDLESS, onBuffer).id();
      Server.awaitSpinning(before);
      // A stopped worker cannot notice anything by itself.
      Tool.run("", "sh", "-c", "kill -STOP " + Server.workers(before, "home").getFirst().pid());
      orphans = first.process().descendants().toList();
      abandoned = work.toFile().listFiles()[0];
      Files.writeString(data.resolve("cache/1.partial"), "half a build");
      Files.writeString(
          data.resolve("programs").toFile().listFiles()[0].toPath().resolve("2.partial"), "{");
    }
    server = start();
    client = server.client();
  }

  private static void damageTheCache() throws IOException {
    File[] entries = data.resolve("cache").toFile().listFiles();
    assertThat(entries).hasSameSizeAs(DAMAGE);
    for (int i = 0; i < entries.length; i++) {
      Path entry = entries[i].toPath();
      Files.write(entry, DAMAGE.get(i).apply(Files.readAllBytes(entry)));
    }
  }

  @AfterAll
  static void stop() {
    server.close();
    orphans.forEach(ProcessHandle::destroyForcibly);
  }

  /** A process that has ended has no command, even while nobody has collected its status. */
  private static void awaitGone(List<ProcessHandle> workers) {
    assertThat(workers).hasSizeGreaterThan(1);
    await()
        .atMost(PATIENCE)
        .until(() -> workers.stream().allMatch(worker -> worker.info().command().isEmpty()));
  }

  @Test
  void aKilledServerLeavesNoWorkerAndItsSuccessorRemovesItsFiles() {
    awaitGone(orphans);
    assertThat(abandoned).doesNotExist();
    assertThat(FileUtils.listFiles(data.toFile(), new String[] {"partial"}, true)).isEmpty();
  }

  private static Answer runStored(String id) {
    return client.post("/v1/executions", "{'program': '" + id + "', " + ONE + "}");
  }

  @Test
  void aStoredProgramSurvivesWithItsBuild() {
    String id = stored.get("id").asString();

    assertThat(client.get("/v1/programs/" + id).ok()).isEqualTo(stored);
    Answer answer = runStored(id);
    assertThat(answer.data("v")).isEqualTo("[3]");
    assertThat(answer.ok().get("cache").asString()).isEqualTo("disk");
  }

  @Test
  void aProgramStoredInTheFirstFormatIsListedAndRuns() {
    assertThat(client.get("/v1/programs").ok().findValuesAsString("id")).contains(OLD_PROGRAM);
    assertThat(
            client
                .get("/v1/programs/" + OLD_PROGRAM)
                .ok()
                .at("/kernels/0/params/1/name")
                .asString())
        .isEqualTo("n");
    // Its header multiplies by a define of its options, which is 20.
    assertThat(runStored(OLD_PROGRAM).data("v")).isEqualTo("[41]");
  }

  @Test
  void aDamagedCacheEntryIsAMiss() {
    for (int i = 0; i < DAMAGE.size(); i++) {
      Answer answer = client.run(Kernels.ADD + "//" + i, ONE);

      assertThat(answer.data("v")).isEqualTo("[3]");
      assertThat(answer.ok().get("cache").asString()).isEqualTo("miss");
    }
  }

  @Test
  void aDamagedStoredProgramIsNotFoundUntilItIsStoredAgain() throws IOException {
    String program = "{'source': '" + Kernels.SCALE + "'}";
    String id = client.post("/v1/programs", program).id();
    Path file = data.resolve("programs").toFile().listFiles()[0].toPath().resolve(id + ".json");
    Files.writeString(file, Files.readString(file).substring(0, 100));

    client.get("/v1/programs/" + id).problem(404, "program-not-found");
    assertThat(client.get("/v1/programs").ok().findValuesAsString("id"))
        .hasSize(2)
        .doesNotContain(id);
    client.post("/v1/programs", program).expect(201);
  }

  @Test
  void buffersOfTheEarlierRunAreLostWithTheJobsThatNeedThem() {
    client.get("/v1/buffers/" + buffer + "/data").problem(410, "buffer-lost");
    client.get("/v1/jobs/" + job + "?waitMs=100000").ok();
    client.get("/v1/jobs/" + job + "/result").problem(410, "buffer-lost", buffer);
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void onSigtermAcceptedWorkFinishesWithinTheGraceAndNoWorkerIsLeft() throws IOException {
    String body = Client.request(Kernels.ADD + "//0", ONE);
    client.post("/v1/executions", body).ok();
    var endless = CompletableFuture.supplyAsync(() -> client.run(Kernels.ENDLESS, FOR_EVER));
    Server.awaitSpinning(client);
    long reserved = reservedForBodies();
    var workers = new ArrayList<ProcessHandle>();
    try (Socket accepted =
        client.raw(
            "POST /v1/executions HTTP/1.1\r\n"
                + "Host: localhost\r\n"
                + "Connection: close\r\n"
                + "Content-Length: "
                + body.length()
                + "\r\n\r\n")) {
      await().atMost(PATIENCE).until(() -> reservedForBodies() > reserved);

      server.process().destroy();

      await().atMost(PATIENCE).until(() -> client.post("/v1/executions", "{}").status() == 503);
      client.get("/actuator/health/readiness").expect(503);
      client.run(Kernels.ADD, ONE).problem(503, "replica-unavailable", "shutting down");
      accepted.getOutputStream().write(body.getBytes(StandardCharsets.UTF_8));
      assertThat(new String(accepted.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
          .startsWith("HTTP/1.1 200")
          .contains("\"data\":[3]");
      server.process().descendants().forEach(workers::add);
    }
    endless.join().problem(424, "outcome-unknown", "clserve.shutdown-grace");
    await().atMost(PATIENCE).until(() -> !server.process().isAlive());
    awaitGone(workers);
    assertThat(work).isEmptyDirectory();
  }

  private static long reservedForBodies() {
    return client.get("/actuator/pool").ok().at("/reservedBytes/bodies").asLong();
  }
}
