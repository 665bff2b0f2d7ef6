package io.clserve.server.cluster;

import static io.clserve.testing.Kernels.ADD;
import static io.clserve.testing.Kernels.ENDLESS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.shared.model.Ids;
import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Cluster;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Remote;
import io.clserve.testing.Server;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Asks one replica about what another holds. */
class ForwardingTest {
  private static final String SUM =
      "kernel void sum(global int* v, global const int* w) { v[get_global_id(0)] +="
          + " w[get_global_id(0)]; }";

  private static Cluster cluster;
  private static Client owner;
  private static Client other;

  @BeforeAll
  static void start() throws IOException {
    cluster = new Cluster(3, "clserve.cluster.timeout=5s");
    owner = cluster.client(0);
    other = cluster.client(1);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  private static String ints(Client at, String data) {
    return at.post("/v1/buffers", "{'dtype': 'int32', 'data': " + data + "}").id();
  }

  private static String contents(Client at, String id) {
    return at.accept("application/json")
        .get("/v1/buffers/" + id + "/data")
        .ok()
        .get("data")
        .toString();
  }

  @Test
  void conditionsReachTheReplicaThatHoldsTheBuffer() {
    String id = ints(owner, "[1, 2]");
    String data = "/v1/buffers/" + id + "/data";
    String first = other.get(data).header("ETag");
    other.with("If-None-Match", first).get(data).expect(304);
    other.with("If-Match", first).put(data, new byte[4]).expect(204);

    other.with("If-Match", first).put(data, new byte[8]).problem(412, "precondition-failed");
    other.with("If-Range", first).with("Range", "bytes=4-").get(data).expect(200);
    other
        .with("Content-Range", "bytes 4-7/8")
        .put(data, new byte[4])
        .problem(400, "invalid-request");

    assertThat(contents(other, id)).isEqualTo("[0,2]");
    other.delete("/v1/buffers/" + id).expect(204);
  }

  @Test
  void everyWarningOfABinaryAnswerComesThrough() {
    String id = ints(owner, "[0]");
    String overruns = "kernel void k(global int* a, global int* b) { a[1] = b[1] = 7; }";

    Answer raw =
        other
            .accept("application/octet-stream")
            .run(
                overruns,
                "'global': 1, 'args': [[0], [0]], 'outputs': ['a'], 'device': '" + id + "'");

    assertThat(raw.expect(200).header("Clserve-Warning")).contains("end of 'a'", "end of 'b'");
    other.delete("/v1/buffers/" + id).expect(204);
  }

  @Test
  void aHangUpReachesTheReplicaThatRunsTheCall() throws IOException {
    String id = ints(owner, "[0]");
    String fields = "'global': 1, 'args': [[0]], 'timeoutMs': 600000, 'device': '" + id + "'";
    ProcessHandle worker;
    try (Socket _ = other.startPost("/v1/executions", Client.request(Kernels.ENDLESS, fields))) {
      worker = Server.awaitSpinning(owner);
    }

    await().atMost(Server.PATIENCE).until(() -> !worker.isAlive());
    assertThat(contents(other, id)).isEqualTo("[0]");
    other.delete("/v1/buffers/" + id).expect(204);
  }

  private static List<String> listed(Client at, String kind) {
    return at.get("/v1/" + kind)
        .ok()
        .get(kind)
        .valueStream()
        .map(item -> item.get("id").asString())
        .toList();
  }

  private static Answer add(Client at, String id) {
    return at.run(ADD, "'global': 1, 'args': {'v': {'buffer': '%s'}, 'n': 1}".formatted(id));
  }

  @Test
  void refusesToPublishWhereReplicasHaveFoldersOfTheirOwn() {
    owner
        .publish("add", ADD, "'global': 1", "'inputs': {'v': {}, 'n': {}}")
        .problem(409, "functions-read-only", "do not share");
  }

  @Test
  void streamsABuffersBytesBothWays() {
    var bytes = new byte[24 << 20];
    new Random(7).nextBytes(bytes);
    String id = owner.post("/v1/buffers", "{'bytes': %d}".formatted(bytes.length)).id();
    String data = "/v1/buffers/" + id + "/data";

    other.put(data, bytes).expect(204);

    assertThat(Arrays.mismatch(cluster.client(2).get(data).expect(200).bytes(), bytes))
        .isEqualTo(-1);
    Answer part = other.with("Range", "bytes=5-8").get(data).expect(206);
    assertThat(part.bytes()).isEqualTo(Arrays.copyOfRange(bytes, 5, 9));
    assertThat(part.header("Content-Range")).isEqualTo("bytes 5-8/" + bytes.length);
    Answer refused = other.put(data + "?offset=1", bytes);
    Client sameId = owner.with("X-Request-Id", refused.header("X-Request-Id"));
    assertThat(refused.json()).isEqualTo(sameId.put(data + "?offset=1", bytes).json());
    assertThat(listed(other, "buffers")).containsOnlyOnce(id);
    other.delete("/v1/buffers/" + id).expect(204);
    other.get("/v1/buffers/" + id).problem(404, "buffer-not-found");
  }

  @Test
  void sweepsWhereTheExpectedOutputIs() {
    String body =
        "{'execution': {'source': '%s', 'global': 2, 'args': [[1, 2], 1]}, 'expect': {'v':"
            + " {'buffer': '%s'}}}";

    Answer report = other.post("/v1/sweeps", body.formatted(ADD, ints(owner, "[2, 3]")));

    assertThat(report.ok().at("/best/status").asString()).isEqualTo("ok");
  }

  @Test
  void aBrokenUploadChangesNothing() throws IOException {
    String id = ints(owner, "[1, 2]");

    try (Socket socket =
        other.raw(
            "PUT /v1/buffers/%s/data HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nabcd\r\n"
                .formatted(id, Cluster.KEY))) {
      socket.shutdownOutput();
      assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
          .startsWith("HTTP/1.1 400");
    }

    Server.awaitNothingReserved(owner);
    assertThat(contents(owner, id)).isEqualTo("[1,2]");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 200_000})
  void runsJsonWhereItsBufferIsWithItsDataIntact(int length) {
    String id = ints(owner, "[10, 20]");
    String w =
        IntStream.range(0, length).mapToObj(i -> "" + (i + 1)).collect(joining(", ", "[", "]"));

    other.run(SUM, "'global': 2, 'args': {'w': %s, 'v': {'buffer': '%s'}}".formatted(w, id)).ok();

    assertThat(contents(owner, id)).isEqualTo("[11,22]");
    Server.awaitNothingReserved(other);
  }

  @Test
  void runsFormsAndSafetensorsWhereTheirBufferIs() {
    String id = ints(owner, "[10, 20]");
    byte[] w = {1, 0, 0, 0, 2, 0, 0, 0};
    Supplier<Form> form =
        () ->
            new Form()
                .file("source", "süm.cl", SUM.getBytes(UTF_8))
                .field("global", "2")
                .field("arg.v", "{\"buffer\": \"" + id + "\"}");
    String request =
        Client.request(SUM, "'global': 2, 'args': {'v': {'buffer': '%s'}}".formatted(id));
    byte[] header =
        Client.JSON.writeValueAsBytes(
            Map.of(
                "__metadata__", Map.of("request", request),
                "w",
                    Client.JSON.readTree(
                        "{'dtype': 'I32', 'shape': [2], 'data_offsets': [0, 8]}")));
    var file = ByteBuffer.allocate(8 + header.length + w.length).order(ByteOrder.LITTLE_ENDIAN);
    file.putLong(header.length).put(header).put(w);

    other.run(form.get().field("arg.w", "[1, 2]")).ok();
    other.run(form.get().file("arg.w", "w.JSON", "[1, 2]".getBytes(UTF_8))).ok();
    other.run(form.get().file("arg.w", "w.bin", w)).ok();
    Answer binary =
        other.post("/v1/executions", "application/x-safetensors", file.array()).expect(200);

    assertThat(binary.header("Content-Type")).isEqualTo("application/x-safetensors");
    assertThat(binary.header("Server-Timing")).contains("kernel");
    assertThat(contents(owner, id)).isEqualTo("[14,28]");
  }

  @Test
  void aBuffersIdSelectsItsReplica() {
    String first = ints(owner, "[1]");

    String second =
        other.post("/v1/buffers?device=" + first, "{'dtype': 'int32', 'data': [2]}").id();
    String kept =
        other
            .run(
                ADD,
                "'global': 1, 'device': '%s', 'keep': ['v'], 'args': {'v': [3], 'n': 1}"
                    .formatted(first))
            .ok()
            .at("/outputs/v/buffer")
            .asString();
    other
        .post("/v1/programs?device=" + first, new Form().field("source", SUM + "// placed"))
        .expect(201);

    assertThat(List.of(Ids.homeOf(second), Ids.homeOf(kept))).containsOnly(Ids.homeOf(first));
    assertThat(contents(other, kept)).isEqualTo("[4]");
  }

  @Test
  void refusesBuffersOfTwoReplicasInOneExecution() {
    String args =
        "'global': 1, 'args': {'v': {'buffer': '%s'}, 'w': {'buffer': '%s'}}"
            .formatted(ints(owner, "[1]"), ints(other, "[2]"));

    for (int replica = 0; replica < 3; replica++) {
      cluster.client(replica).run(SUM, args).badArgument("w", "another replica", "?device=ID");
    }
  }

  @Test
  void findsAProgramOnAnyReplicaAndDeletesItOnAll() {
    Form source =
        new Form()
            .field("source", "#include \"add.h\"")
            .field("header.add.h", ADD)
            .field("options", "-DUNUSED=1");
    String id = owner.post("/v1/programs", source).expect(201).id();
    String run = "{'program': '%s', 'global': 1, 'args': {'v': [1], 'n': 2}}".formatted(id);

    assertThat(other.get("/v1/programs/" + id).ok())
        .isEqualTo(owner.get("/v1/programs/" + id).ok());
    assertThat(other.post("/v1/executions", run).data("v")).isEqualTo("[3]");
    cluster.client(2).post("/v1/programs", source).expect(200);
    assertThat(listed(other, "programs")).containsOnlyOnce(id);
    other.delete("/v1/programs/" + id).expect(204);

    for (int replica = 0; replica < 3; replica++) {
      cluster.client(replica).post("/v1/executions", run).problem(404, "program-not-found");
      cluster.client(replica).delete("/v1/programs/" + id).problem(404, "program-not-found");
    }
  }

  @Test
  void followsAndCancelsAJobOfAnotherReplica() {
    String id = owner.async().run(ENDLESS, "'global': 1, 'args': {'v': [0]}").id();

    assertThat(listed(other, "jobs")).containsOnlyOnce(id);
    other.get("/v1/jobs/" + id + "/result").problem(409, "job-not-finished");
    // Longer than the first ping takes to come, which must not disturb it.
    assertThat(other.get("/v1/jobs/" + id + "?waitMs=2500").ok().get("state").asString())
        .isIn("queued", "running");
    other.delete("/v1/jobs/" + id).expect(204);

    assertThat(owner.get("/v1/jobs/" + id).ok().get("state").asString()).isEqualTo("cancelled");
  }

  @Test
  void keepsTenantsApartAcrossReplicas() {
    String buffer = ints(owner, "[1]");
    String program =
        owner.post("/v1/programs", new Form().field("source", ADD + "// private")).id();
    String job = owner.async().run(ADD, "'global': 1, 'args': {'v': [1], 'n': 1}").id();
    Client bob = other.key(Cluster.OTHER_KEY);

    bob.get("/v1/buffers/" + buffer).problem(404, "buffer-not-found");
    add(bob, buffer).problem(404, "buffer-not-found");
    bob.get("/v1/jobs/" + job).problem(404, "job-not-found");
    bob.post("/v1/executions", "{'program': '%s', 'global': 1}".formatted(program))
        .problem(404, "program-not-found");
    for (String kind : List.of("buffers", "programs", "jobs")) {
      assertThat(listed(bob, kind)).isEmpty();
    }
    new Client(other.base()).get("/v1/buffers/" + buffer).problem(401, "unauthorized");
  }

  @Test
  void onlyReplicasPassForReplicas() {
    String program = owner.post("/v1/programs", new Form().field("source", ADD)).id();
    String unsigned = Instant.now().getEpochSecond() + ".616c696365." + "0".repeat(64);

    new Client(owner.base())
        .with(Signatures.HEADER, unsigned)
        .get("/v1/buffers")
        .problem(401, "unauthorized", "secret");
    owner.get(PeerPrograms.SOURCES + program).problem(404, "route-not-found");
  }

  @Test
  void anIdOfNoKnownReplicaIsLost() {
    String id =
        ints(owner, "[1]").replaceFirst("-\\w+(-\\w+)-\\w+$", "-00000000$1-" + "0".repeat(20));

    other.get("/v1/buffers/" + id).problem(410, "buffer-lost");
    add(other, id).problem(410, "buffer-lost");
  }

  @Test
  void aFrozenReplicaCausesNoHang() throws Exception {
    String id = ints(cluster.client(2), "[1]");
    String alive = ints(owner, "[1]");
    signal("STOP");
    try {
      add(other, id).problem(424, "outcome-unknown");
      add(other, id).problem(503, "replica-unavailable");
      assertThat(listed(other, "buffers")).contains(alive).doesNotContain(id);
    } finally {
      signal("CONT");
    }

    await().atMost(Server.PATIENCE).until(() -> other.get("/v1/buffers/" + id).status() == 200);
  }

  private static void signal(String name) throws Exception {
    String command = "kill -%s %d".formatted(name, cluster.server(2).process().pid());
    assertThat(new ProcessBuilder("sh", "-c", command).start().waitFor()).isZero();
  }

  @Test
  void repeatsWithOneKeyMakeOneJobThroughAllReplicas() {
    String buffer = ints(owner, "[0]");
    for (String v : List.of("[0]", "{'buffer': '" + buffer + "'}")) {
      String fields = "'global': 1, 'args': {'n': 1, 'v': " + v + "}";
      String key = "key " + v.length();
      List<String> ids =
          IntStream.range(0, 6)
              .mapToObj(
                  n ->
                      CompletableFuture.supplyAsync(
                          () ->
                              cluster
                                  .client(n % 3)
                                  .async()
                                  .with("Idempotency-Key", key)
                                  .run(ADD, fields)
                                  .id(),
                          Thread::startVirtualThread))
              .toList()
              .stream()
              .map(CompletableFuture::join)
              .toList();

      assertThat(ids).containsOnly(ids.getFirst());
      Client again = other.async().with("Idempotency-Key", key);
      again.run(ADD, fields + ", 'repeat': 2").problem(422, "idempotency-key-reused");
      Client bob = again.key(Cluster.OTHER_KEY);
      String bobs = bob.run(ADD, "'global': 1, 'args': [[1], 1]").id();
      await().atMost(Server.PATIENCE).until(() -> bob.delete("/v1/jobs/" + bobs).status() == 404);
    }
    assertThat(contents(other, buffer)).isEqualTo("[1]");
  }

  @Test
  void aKilledReplicaIsUnavailableAndThenOnlyItsStoredJobsAreLeft() throws IOException {
    Client doomed = cluster.client(2);
    String buffer = ints(doomed, "[0]");
    String job = doomed.async().run(ADD, "'global': 1, 'args': {'v': [1], 'n': 1}").id();
    String moved = add(doomed.async(), ints(doomed, "[1]")).id();
    Path files = cluster.server(2).dataDir().resolve("jobs").toFile().listFiles()[0].toPath();
    Path volume = Files.createDirectory(cluster.server(0).dataDir().resolve("arriving"));
    Stream.of(job, moved).forEach(id -> doomed.get("/v1/jobs/" + id + "?waitMs=60000").ok());
    Files.copy(files.resolve(moved + ".end"), volume.resolve(moved + ".end"));
    var underway =
        CompletableFuture.supplyAsync(
            () ->
                other.run(
                    ENDLESS, "'global': 1, 'args': {'v': {'buffer': '%s'}}".formatted(buffer)));
    await()
        .atMost(Server.PATIENCE)
        .until(() -> !doomed.get("/v1/buffers/" + buffer).ok().get("restorable").asBoolean());

    cluster.server(2).close();
    try {
      underway.join().problem(424, "outcome-unknown");
      Answer refused = add(other, buffer);
      refused.problem(503, "replica-unavailable");
      assertThat(refused.header("Retry-After")).isNotEmpty();
      other.delete("/v1/jobs/" + job).problem(503, "replica-unavailable");
    } finally {
      cluster.start(2);
    }

    add(other, buffer).problem(410, "buffer-lost");
    other.get("/v1/jobs/" + job).problem(410, "job-lost");
    Files.move(volume, volume.resolveSibling("jobs/arrived"));
    for (Client any : List.of(other, cluster.client(2))) {
      any.get("/v1/jobs/" + moved + "/result").ok();
      assertThat(listed(any, "jobs")).containsOnlyOnce(moved);
      any.key(Cluster.OTHER_KEY).get("/v1/jobs/" + moved).problem(404, "job-not-found");
    }
  }

  @Test
  void aContextWorksThroughAnyReplica() {
    try (var remote = new Remote(owner)) {
      remote.talkTo(other);
      remote.kernel(1, Kernels.ADD);

      Remote.Finished finished =
          remote.run(
              """
              {'op': 'buffer', 'id': 3, 'bytes': 400000}, {'op': 'write', 'buffer': 3, 'bytes': 400000},
              {'op': 'launch', 'kernel': 2, 'global': [100000], 'args': [{'index': 0, 'memory': 3}, {'index': 1, 'value': '01000000'}]},
              {'op': 'read', 'buffer': 3, 'bytes': 400000}
              """,
              IntStream.range(0, 100_000).toArray());

      assertThat(finished.ints()).isEqualTo(IntStream.rangeClosed(1, 100_000).toArray());
      remote.beat().expect(204);
      assertThat(other.get("/v1/contexts").ok().at("/contexts/0/id"))
          .isEqualTo(remote.opened.get("id"));
      assertThat(other.get("/actuator/contexts").ok().get("contexts")).isEmpty();
    }
    assertThat(owner.get("/v1/contexts").ok().get("contexts")).isEmpty();
  }
}
