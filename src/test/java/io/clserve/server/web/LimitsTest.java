package io.clserve.server.web;

import static io.clserve.testing.Server.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Remote;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Ann runs into each limit of a server where they are low, and Bob must not notice. */
class LimitsTest {
  private static final int MIB = 1 << 20;
  private static final String ONE = "'global': 1, 'args': [[1], 2]";
  private static final String FOR_EVER = "'global': 1, 'args': [[0]], 'timeoutMs': 600000";

  private static Server server;
  private static Client ann;
  private static Client bob;

  @BeforeAll
  static void start() {
    // A tenant gets half of each budget of memory, and bodies get half of the staging memory.
    server =
        Server.start(
            "clserve.auth.keys.ann=ann-key",
            "clserve.auth.keys.bob=bob-key",
            "clserve.workers.max-per-device=5",
            "clserve.workers.memory=512MB",
            "clserve.limits.build-timeout=15s",
            "clserve.limits.queue-depth=2",
            "clserve.limits.memory-wait=100ms",
            "clserve.limits.body-size=32MB",
            "clserve.limits.staging-memory=128MB",
            "clserve.limits.text-memory=1MB",
            "clserve.limits.resident-buffers=2",
            "clserve.limits.resident-size=2MB",
            "clserve.limits.contexts=2",
            "clserve.limits.jobs=4",
            "clserve.limits.job-memory=2MB",
            "clserve.limits.job-disk=2MB",
            "clserve.limits.programs=2",
            "clserve.limits.programs-size=100KB",
            "clserve.limits.transfer-grace=8s",
            "server.tomcat.connection-timeout=8s");
    ann = server.client().key("ann-key");
    bob = server.client().key("bob-key");
    Kernels.assertWorks(ann);
    Kernels.assertWorks(bob);
  }

  @AfterEach
  void annGivesAllBackAndWorksAgain() {
    for (String kind : List.of("jobs", "jobs", "buffers", "programs")) {
      // A job is cancelled by its first delete, and removed by its second.
      ann.get("/v1/" + kind)
          .ok()
          .get(kind)
          .forEach(each -> ann.delete("/v1/" + kind + "/" + each.get("id").asString()).expect(204));
    }
    Server.awaitNothingReserved(ann);
    Kernels.assertWorks(ann);
    assertThat(server.log()).doesNotContain(" ERROR ");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  private static Answer store(Client client, String comment) {
    return client.post(
        "/v1/programs", "text/plain", (Kernels.ADD + "//" + comment).getBytes(UTF_8));
  }

  @Test
  void storedProgramsHaveAQuota() {
    store(ann, "x".repeat(110 << 10)).problem(413, "quota-exceeded", "programs-size");
    String first = store(ann, "1").id();
    store(ann, "2").expect(201);

    store(ann, "3").problem(413, "quota-exceeded", "clserve.limits.programs");

    store(ann, "1").expect(200);
    store(bob, "3").expect(201);
    ann.delete("/v1/programs/" + first).expect(204);
    store(ann, "3").expect(201);
  }

  private static Answer create(Client client, int bytes) {
    return client.post("/v1/buffers", "{'bytes': " + bytes + "}");
  }

  @Test
  void residentBuffersHaveAQuotaOfBytesAndOfCount() {
    String large = create(ann, MIB - 4).id();
    create(ann, 8).problem(413, "quota-exceeded", "4 more bytes", "resident-size");
    bob.delete("/v1/buffers/" + create(bob, MIB).id()).expect(204);
    ann.delete("/v1/buffers/" + large).expect(204);
    create(ann, 8).expect(201);
    ann.run(
            Kernels.ADD,
            "'buffers': {'a': [1], 'b': [2]}, 'keep': ['a'], 'steps': [{'global': 1, 'args':"
                + " [{'buffer': 'a'}, 1]}, {'swap': ['a', 'b']}]")
        .problem(413, "quota-exceeded", "room for each of the 2 buffers");
    create(ann, 8).expect(201);

    create(ann, 8).problem(413, "quota-exceeded", "resident-buffers");
    ann.run(Kernels.ADD, ONE + ", 'keep': ['v']").problem(413, "quota-exceeded");
  }

  private static String finishedJob(Client client, int ints) {
    String job =
        "/v1/jobs/"
            + client
                .async()
                .run(Kernels.ADD, "'global': 1, 'args': [{'length': " + ints + "}, 2]")
                .id();
    client.get(job + "?waitMs=100000").ok();
    return job;
  }

  @Test
  void jobsHaveAQuotaAndOnlyFetchedResultsMakeRoom() {
    String large = finishedJob(ann, 150_000);
    ann.get(finishedJob(ann, 150_000) + "/result").problem(413, "quota-exceeded", "job-memory");
    bob.get(finishedJob(bob, 150_000) + "/result").ok();
    for (int i = 0; i < 3; i++) {
      finishedJob(ann, 1);
    }

    ann.async().run(Kernels.ADD, ONE).problem(413, "quota-exceeded", "clserve.limits.jobs");

    assertThat(ann.get(large + "/result").numbers("v")).hasSize(150_000).startsWith(2, 0);
    assertThat(ann.get(finishedJob(ann, 1) + "/result").data("v")).isEqualTo("[2]");
  }

  @Test
  void storedJobsHaveADiskBudgetAndAResultBeyondItStaysInMemory() {
    Function<Integer, Answer> submit =
        ints ->
            ann.async()
                .run(
                    new Form()
                        .field("source", Kernels.ADD)
                        .field("global", "1")
                        .field("arg.n", "2")
                        .file(
                            "arg.v",
                            "v.npy",
                            Samples.npy("<i4", List.of(ints), new byte[4 * ints])));
    submit.apply(300_000).problem(413, "too-large", "job-disk");

    String job = "/v1/jobs/" + submit.apply(150_000).id();

    assertThat(ann.get(job + "?waitMs=100000").ok().get("stored").asBoolean()).isFalse();
    submit.apply(150_000).problem(413, "quota-exceeded", "job-disk");
    assertThat(ann.get(job + "/result").numbers("v")).hasSize(150_000).startsWith(2, 0);
    submit.apply(150_000).expect(202);
  }

  private static long pool(String pointer) {
    return bob.get("/actuator/pool").ok().at(pointer).asLong();
  }

  private static void assertOverloaded(Answer answer, String setting) {
    answer.problem(429, "overloaded", setting, "Nothing ran");
    assertThat(Integer.parseInt(answer.header("Retry-After"))).isPositive();
  }

  @Test
  void aFullQueueRefusesOnlyTheTenantThatFilledIt() {
    // With five workers, a tenant runs two executions at once.
    for (int running = 1; running <= 2; running++) {
      String job = "/v1/jobs/" + ann.async().run(Kernels.ENDLESS, FOR_EVER).id();
      await().atMost(PATIENCE).until(() -> ann.get(job).text().contains("running"));
    }
    List<String> waiting =
        List.of(ann.async().run(Kernels.ADD, ONE).id(), ann.async().run(Kernels.ADD, ONE).id());
    await().atMost(PATIENCE).until(() -> pool("/waiting") == 2);

    assertOverloaded(ann.run(Kernels.ADD, ONE), "queue-depth");
    Kernels.assertWorks(bob);

    ann.delete("/v1/jobs/" + ann.get("/v1/jobs").ok().at("/jobs/0/id").asString()).expect(204);
    for (String job : waiting) {
      ann.get("/v1/jobs/" + job + "?waitMs=100000").ok();
      assertThat(ann.get("/v1/jobs/" + job + "/result").data("v")).isEqualTo("[3]");
    }
  }

  @Test
  void aJobHoldsItsSourcesRoomOnTheHeapUntilItEnds() {
    String padding = "//" + "x".repeat(300 << 10);
    String job = ann.async().run(Kernels.ENDLESS + padding, FOR_EVER).id();

    assertOverloaded(ann.run(Kernels.ADD + padding, ONE), "text-memory");
    Kernels.assertWorks(ann);
    assertThat(bob.run(Kernels.ADD + padding, ONE).data("v")).isEqualTo("[3]");

    ann.delete("/v1/jobs/" + job).expect(204);
    assertThat(ann.run(Kernels.ADD + padding, ONE).data("v")).isEqualTo("[3]");
    ann.run(Kernels.ADD + padding + "€", ONE).problem(413, "too-large", "text-memory");
  }

  private static Socket announce(String path, long bytes) throws IOException {
    return ann.raw(
        "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ann-key\r\nAccept: application/octet-stream\r\nContent-Length: %d\r\n\r\n"
            .formatted(path, bytes));
  }

  private static String status(Socket socket) throws IOException {
    return new String(socket.getInputStream().readNBytes(12), UTF_8).replace("HTTP/1.1 ", "");
  }

  @Test
  void aBodyPastTheLimitIsRefusedBeforeItIsSent() throws IOException {
    try (Socket socket = announce("/v1/buffers", 1L << 40)) {
      assertThat(status(socket)).isEqualTo("413");
    }
    ann.post("/v1/buffers", "application/octet-stream", new byte[32 * MIB + 1])
        .problem(413, "too-large", "body-size");
    ann.send(
            "POST",
            "/v1/buffers",
            HttpRequest.BodyPublishers.ofInputStream(
                () -> new ByteArrayInputStream(new byte[40 * MIB])))
        .problem(413, "too-large", "staging-memory");
    ann.run(Kernels.ADD, "'global': 1, 'args': [{'length': 9000000}, 2]")
        .problem(413, "too-large", "staging-memory");
  }

  @Test
  void slowClientsHoldNoWorkerAndAreCutOff() throws Exception {
    byte[] request =
        Client.request(Kernels.ADD, "'global': 1, 'args': [{'length': 8000000}, 2]")
            .getBytes(UTF_8);
    try (Socket notReading = announce("/v1/executions", request.length)) {
      notReading.getOutputStream().write(request);
      assertThat(status(notReading)).isEqualTo("200");
      try (Socket halfAHead = ann.raw("POST /v1/executions HTTP/1.1\r\nHost: loc");
          Socket silent = announce("/v1/buffers", 16 * MIB);
          Socket trickling = announce("/v1/buffers", 16 * MIB)) {
        await().atMost(PATIENCE).until(() -> pool("/reservedBytes/bodies") == 32 * MIB);

        assertOverloaded(ann.run(Kernels.ADD, ONE), "staging-memory");
        Kernels.assertWorks(bob);

        await()
            .atMost(PATIENCE)
            .until(
                () -> {
                  trickling.getOutputStream().write(0);
                  return trickling.getInputStream().available() > 0;
                });
        assertThat(status(trickling)).isEqualTo("408");
        assertThat(status(silent)).isEqualTo("408");
        assertThat(new String(silent.getInputStream().readAllBytes(), UTF_8))
            .contains("application/problem+json", "\"code\":\"request-timeout\"");
        assertThat(new String(halfAHead.getInputStream().readAllBytes(), UTF_8))
            .doesNotContain(" 200");
        Server.awaitNothingReserved(bob);
        assertThat(notReading.getInputStream().transferTo(OutputStream.nullOutputStream()))
            .isLessThan(32_000_000);
      }
    }
  }

  /** Lines that each double the work of the one before. */
  private static String doubling(String line) {
    return IntStream.range(0, 60)
        .mapToObj(n -> line.formatted(n, n + 1))
        .collect(joining("\n", "\n", "\n"));
  }

  @Test
  void aCompilerThatNeverEndsIsStoppedAndBlocksNobody() {
    // The compiler visits every member to learn that the struct is empty.
    String source =
        "typedef struct {} S0;"
            + doubling("typedef struct { S%d a, b; } S%d;")
            + "void f(S60 s) {} kernel void k() {}";
    var endless = CompletableFuture.supplyAsync(() -> ann.run(source, "'global': 1"));
    ProcessHandle compiler = Server.awaitSpinning(bob, "building");

    Kernels.assertWorks(ann);
    assertThat(bob.run(Kernels.ADD + "// built meanwhile", ONE).data("v")).isEqualTo("[3]");

    endless.join().problem(422, "build-timeout", "clserve.limits.build-timeout");
    await().atMost(PATIENCE).until(() -> !compiler.isAlive());
  }

  @Test
  void aCompilerThatEatsMemoryIsStopped() {
    String source =
        "#define M0 0,0,0,0,0,0,0,0"
            + doubling("#define M%2$d M%1$d,M%1$d")
            + "#define SAME(x) x\nconstant int all[] = {SAME(M60)};";

    ann.run(source, "'global': 1").problem(422, "build-failed", "clserve.workers.memory");

    assertThat(ann.run(Kernels.ADD + "// built afterwards", ONE).data("v")).isEqualTo("[3]");
  }

  @Test
  void printfWithoutEndIsStoppedAndReachesNeitherTheLogNorAnotherAnswer() {
    String flood = "kernel void k(global int* v) { printf(\"flood-%060d\\n\", v[0]); }";

    ann.run(flood, "'global': 10000, 'args': [[0]], 'repeat': 1000000000, 'timeoutMs': 1500")
        .problem(422, "kernel-timeout");

    for (Client client : List.of(ann, bob)) {
      assertThat(client.run(Kernels.ADD, ONE).ok().get("stdout").asString()).isEmpty();
    }
    assertThat(server.log()).doesNotContain("flood-");
  }

  @Test
  void aContextTakesFromItsTenantsShareOfContextsAndOfTheDevice() {
    String large = "{'op': 'buffer', 'id': %d, 'bytes': 600000}";
    try (var first = new Remote(ann);
        var bobs = new Remote(bob)) {
      ann.post("/v1/contexts", "{'version': 1}").problem(429, "overloaded", "limits.contexts");
      Remote.Finished finished =
          first.run(
              String.join(
                  ",",
                  large.formatted(1),
                  large.formatted(2),
                  "{'op': 'release', 'id': 1}",
                  large.formatted(3)));

      assertThat(finished.failures()).containsExactly("1:-4");
      assertThat(finished.json().toString())
          .contains("room for 448576 more bytes", "resident-size");
      ann.post("/v1/buffers", "application/octet-stream", new byte[600_000])
          .problem(413, "quota-exceeded");
      assertThat(bobs.run(large.formatted(1)).failures()).isEmpty();
      first.beat().expect(204);
    }
    try (var second = new Remote(ann)) {
      assertThat(second.run(large.formatted(1)).failures()).isEmpty();
      assertThat(ann.get("/v1/contexts/devices").ok().at("/devices/0/info/4127").asString())
          .isEqualTo("0000100000000000");
    }
  }
}
