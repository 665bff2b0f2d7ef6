package io.clserve.server.pool;

import static io.clserve.testing.Server.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server on a small disk that only it has mounted, with a driver that can be taken away. */
class RecoveryTest {
  private static final String READINESS = "/actuator/health/readiness";

  @TempDir static Path folder;
  private static Path disk;
  private static Path driver;
  private static Server server;
  private static Client client;

  @BeforeAll
  static void start() throws Exception {
    Path library =
        Path.of(
                Tool.run("", "cc", "-print-file-name=" + Files.readString(Server.pocl()).strip())
                    .strip())
            .toRealPath();
    driver = Files.createSymbolicLink(folder.resolve("driver"), library.getParent());
    Path mount = Files.createDirectory(folder.resolve("disk"));
    server =
        Server.launch(
                List.of(
                    "unshare",
                    "--map-root-user",
                    "--mount",
                    "sh",
                    "-c",
                    "mount -t tmpfs -o size=96m none \"$0\" && exec \"$@\"",
                    mount.toString()),
                Map.of("OCL_ICD_VENDORS", driver.resolve(library.getFileName()).toString()),
                "clserve.data-dir=" + mount.resolve("data"),
                "clserve.work-dir=" + mount)
            .awaitReady();
    disk = Path.of("/proc/" + server.process().pid() + "/root" + mount);
    client = server.client();
    Kernels.assertWorks(client);
  }

  @AfterEach
  void worksAgain() {
    Kernels.assertWorks(client);
    Server.awaitNothingReserved(client);
  }

  @AfterAll
  static void stop() throws IOException {
    server.close();
    Files.deleteIfExists(driver);
  }

  private static void signal(String name, ProcessHandle worker) throws Exception {
    Tool.run("", "sh", "-c", "kill -" + name + " " + worker.pid());
  }

  @ParameterizedTest
  @ValueSource(strings = {"KILL", "STOP"})
  void anIdleWorkerThatIsKilledOrStoppedIsReplacedUnnoticed(String signal) throws Exception {
    Kernels.assertWorks(client);
    List<ProcessHandle> runners = Server.workers(client, "run");
    assertThat(runners).isNotEmpty();
    for (ProcessHandle worker : runners) {
      signal(signal, worker);
    }

    Kernels.assertWorks(client);

    await().atMost(PATIENCE).until(() -> runners.stream().noneMatch(ProcessHandle::isAlive));
  }

  @ParameterizedTest
  @ValueSource(strings = {"KILL", "STOP"})
  void workMovesOnWhenItsWorkerIsKilledOrStopped(String signal) throws Exception {
    String job =
        client.async().run(Kernels.ENDLESS, "'global': 1, 'args': [[0]], 'timeoutMs': 600000").id();
    ProcessHandle first = Server.awaitSpinning(client);

    signal(signal, first);

    await().atMost(PATIENCE).until(() -> !first.isAlive());
    assertThat(Server.awaitSpinning(client)).isNotEqualTo(first);
    assertThat(client.get("/v1/jobs/" + job).ok().get("state").asString()).isEqualTo("running");
    client.delete("/v1/jobs/" + job).expect(204);
  }

  @Test
  void aFullDiskIsNotBlamedOnTheKernelAndIsForgottenOnceFreed() throws IOException {
    String source = Kernels.ADD + " // built on a full disk";
    String stored = client.post("/v1/programs", "{'source': '" + Kernels.SCALE + "'}").id();
    String unstored = "{'source': '" + Kernels.ADD + "'}";
    Path filler = disk.resolve("filler");
    // Workers that end give their folders' room back, so the disk is filled all the while.
    var done = new CompletableFuture<Void>();
    try (OutputStream out = Files.newOutputStream(filler)) {
      fill(out);
      var filling =
          CompletableFuture.runAsync(
              () ->
                  await()
                      .atMost(PATIENCE)
                      .pollInterval(Duration.ofMillis(1))
                      .until(
                          () -> {
                            fill(out);
                            return done.isDone();
                          }));
      try {
        client.post("/v1/programs", unstored).problem(503, "replica-unavailable", "disk");
        client.async().run(source, "'global': 1").problem(503, "replica-unavailable", "disk");
        Answer build = client.run(source, "'global': 1, 'args': [[1], 2]");
        build.problem(503, "device-unavailable", "No space left on device");
        assertThat(build.header("Retry-After")).isNotEmpty();
        client.get("/v1/programs/" + stored).ok();
      } finally {
        done.complete(null);
        filling.join();
      }
    } finally {
      Files.delete(filler);
    }

    assertThat(awaitAnswer(source).data("v")).isEqualTo("[3]");
    client.post("/v1/programs", unstored).expect(201);
    assertThat(
            client.async().run(source, "'global': 1").expect(202).json().get("stored").asBoolean())
        .isTrue();
    server.awaitReady();
  }

  private static void fill(OutputStream out) {
    try {
      for (int mib = 0; mib < 100; mib++) {
        out.write(new byte[1 << 20]);
      }
      throw new AssertionError("The disk is larger than the one that was mounted");
    } catch (IOException _) {
      // Full.
    }
  }

  private static Answer awaitAnswer(String source) {
    return await()
        .atMost(PATIENCE)
        .until(
            () -> client.run(source, "'global': 1, 'args': [[1], 2]"),
            answer -> answer.status() != 503);
  }

  @Test
  void aDeviceThatFailsIsReportedAndComesBackByItself() throws IOException {
    Path target = Files.readSymbolicLink(driver);
    Files.delete(driver);
    try {
      await()
          .atMost(PATIENCE)
          .until(
              () -> {
                server
                    .process()
                    .children()
                    .filter(each -> isListed(each))
                    .forEach(ProcessHandle::destroyForcibly);
                return client.get(READINESS).status() == 503;
              });

      assertThat(client.get(READINESS).text())
          .contains("cpu-0 is down", "Its driver does not load");
      assertThat(client.get("/v1/devices/cpu-0").ok().get("usable").asBoolean()).isFalse();
      client
          .run(Kernels.ADD, "'global': 1, 'args': [[1], 2]")
          .problem(503, "device-unavailable", "cpu-0");
      client.get("/actuator/health/liveness").expect(200);
    } finally {
      Files.createSymbolicLink(driver, target);
    }

    server.awaitReady();
    assertThat(client.get("/v1/devices/cpu-0").ok().get("usable").asBoolean()).isTrue();
  }

  private static boolean isListed(ProcessHandle worker) {
    return client.get("/actuator/pool").ok().findValuesAsString("pid").contains("" + worker.pid());
  }
}
