package io.clserve.deployment;

import static io.clserve.testing.Kernels.ADD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.shared.model.Ids;
import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Cluster;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpTimeoutException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Three replicas behind HAProxy, set up as docs/haproxy.cfg has it: in turn, and with no retry. */
class ReplicasIT {
  private static final String BROKEN = "a broken connection";

  private static Cluster cluster;
  private static Process balancer;
  private static Client client;

  @BeforeAll
  static void start() throws IOException {
    cluster = new Cluster(3);
    String address = "127.0.0.1:" + Server.freePort();
    var haproxy =
        new ProcessBuilder("haproxy", "-db", "-f", "docs/haproxy.cfg")
            .redirectErrorStream(true)
            .redirectOutput(new File("target/haproxy.log"));
    haproxy.environment().put("LISTEN", address);
    for (int i = 0; i < 3; i++) {
      haproxy.environment().put("REPLICA_" + (i + 1), "127.0.0.1:" + cluster.ports().get(i));
    }
    balancer = haproxy.start();
    Runtime.getRuntime().addShutdownHook(new Thread(balancer::destroyForcibly));
    client = new Client("http://" + address).key(Cluster.KEY);
  }

  @AfterAll
  static void stop() {
    cluster.close();
    balancer.destroyForcibly().onExit().join();
  }

  /** A buffer's id tells which replica took the request. */
  @BeforeEach
  void awaitAllInTurn() {
    var homes = new HashSet<String>();
    await()
        .atMost(Server.PATIENCE)
        .ignoreException(UncheckedIOException.class)
        .until(
            () -> {
              homes.add(Ids.homeOf(client.post("/v1/buffers", "{'bytes': 4}").id()));
              return homes.size() == 3;
            });
  }

  private static String ints(Client at, int value) {
    return at.post("/v1/buffers", "{'dtype': 'int32', 'data': [%d]}".formatted(value)).id();
  }

  private static Answer add(Client at, int value) {
    return at.run(ADD, "'global': 1, 'args': {'v': [%d], 'n': 1}".formatted(value));
  }

  private static Answer addTo(String buffer, int value) {
    return client.run(
        "kernel void sum(global int* v, global const int* w) { v[0] += w[0]; }",
        "'global': 1, 'args': {'v': [%d], 'w': {'buffer': '%s'}}".formatted(value, buffer));
  }

  /** Three requests in a row reach the three replicas. */
  private static void atEachReplica(Runnable request) {
    IntStream.range(0, 3).forEach(_ -> request.run());
  }

  @Test
  void storesRunsAndDeletesAProgram() {
    String id =
        client
            .post("/v1/programs", "{'source': 'kernel void seven(global int* v) { v[0] = 7; }'}")
            .id();
    String run = "{'program': '%s', 'global': 1, 'args': {'v': [0]}}".formatted(id);

    atEachReplica(() -> assertThat(client.post("/v1/executions", run).data("v")).isEqualTo("[7]"));
    atEachReplica(() -> assertThat(client.get("/v1/programs").text()).containsOnlyOnce(id));
    client.delete("/v1/programs/" + id).expect(204);
    atEachReplica(() -> client.post("/v1/executions", run).problem(404, "program-not-found"));
  }

  @Test
  void uploadsChangesReadsAndFreesABuffer() {
    var bytes = new byte[8 << 20];
    new Random(7).nextBytes(bytes);
    String id = client.post("/v1/buffers", "{'bytes': %d}".formatted(bytes.length)).id();
    String path = "/v1/buffers/" + id;
    String fields = "'global': 1, 'args': {'v': {'buffer': '%s'}, 'n': 1}".formatted(id);

    atEachReplica(() -> client.put(path + "/data", bytes).expect(204));
    atEachReplica(() -> client.run(ADD, fields).ok());

    ByteBuffer expected = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    expected.putInt(0, expected.getInt(0) + 3);
    atEachReplica(
        () -> assertThat(Arrays.mismatch(client.get(path + "/data").bytes(), bytes)).isEqualTo(-1));
    client.delete(path).expect(204);
    atEachReplica(() -> client.get(path).problem(404, "buffer-not-found"));
  }

  @Test
  void followsOneJobAndCancelsAnother() {
    String done = "/v1/jobs/" + add(client.async(), 41).id();
    String endless =
        "/v1/jobs/" + client.async().run(Kernels.ENDLESS, "'global': 1, 'args': {'v': [0]}").id();

    atEachReplica(() -> client.get(endless + "/result").problem(409, "job-not-finished"));
    client.delete(endless).expect(204);

    atEachReplica(
        () -> assertThat(client.get(endless).ok().get("state").asString()).isEqualTo("cancelled"));
    client.get(done + "?waitMs=60000").ok();
    atEachReplica(() -> assertThat(client.get(done + "/result").data("v")).isEqualTo("[42]"));
  }

  @Test
  void aRollingRestartFailsNoStatelessRequest() {
    try (var load =
        new Load(n -> assertThat(add(client, n).data("v")).isEqualTo("[" + (n + 1) + "]"))) {
      load.awaitMore(30);
      for (int replica = 0; replica < 3; replica++) {
        Process process = cluster.server(replica).process();
        process.destroy();
        await().atMost(Server.PATIENCE).until(() -> !process.isAlive());
        cluster.start(replica);
        awaitAllInTurn();
        load.awaitMore(30);
      }
    }
  }

  @Test
  void killingAReplicaGivesOnlyTheDocumentedErrors() {
    List<String> buffers = IntStream.range(0, 3).mapToObj(i -> ints(cluster.client(i), i)).toList();
    String job = add(cluster.client(2).async(), 1).id();
    var ofSurvivors = new ConcurrentLinkedQueue<String>();
    var ofVictim = new ConcurrentLinkedQueue<String>();
    try (var load =
        new Load(
            n -> {
              int owner = n % 3;
              (owner == 2 ? ofVictim : ofSurvivors)
                  .add(outcome(() -> addTo(buffers.get(owner), n), n + owner));
              ofSurvivors.add(outcome(() -> add(client, n), n + 1));
            })) {
      load.awaitMore(30);
      cluster.server(2).close();
      load.awaitMore(30);
      // The two that are left serve everything but the lost buffer.
      await()
          .atMost(Server.PATIENCE)
          .untilAsserted(
              () ->
                  atEachReplica(
                      () -> assertThat(addTo(buffers.get(0), 1).status()).isEqualTo(200)));
      cluster.start(2);
      awaitAllInTurn();
      load.awaitMore(30);
    }

    Set<String> ofAnyRequest =
        Set.of("ok", "503 replica-unavailable", "424 outcome-unknown", BROKEN);
    assertThat(Set.copyOf(ofSurvivors)).isSubsetOf(ofAnyRequest);
    assertThat(Set.copyOf(ofVictim))
        .contains("ok", "503 replica-unavailable", "410 buffer-lost")
        .filteredOn(outcome -> !ofAnyRequest.contains(outcome))
        .containsExactly("410 buffer-lost");
    // Only requests that were under way.
    assertThat(Stream.concat(ofSurvivors.stream(), ofVictim.stream()).filter(BROKEN::equals))
        .hasSizeLessThanOrEqualTo(2 * Load.CLIENTS);
    atEachReplica(() -> assertThat(addTo(buffers.get(1), 4).data("v")).isEqualTo("[5]"));
    atEachReplica(() -> client.get("/v1/jobs/" + job).problem(410, "job-lost"));
  }

  /** Asserts that an answer is right, unless it is an error. */
  private static String outcome(Supplier<Answer> request, int expected) {
    Answer answer;
    try {
      answer = request.get();
    } catch (UncheckedIOException e) {
      assertThat(e.getCause()).isNotInstanceOf(HttpTimeoutException.class);
      return BROKEN;
    }
    if (answer.status() != 200) {
      return answer.status() + " " + answer.json().get("code").asString();
    }
    assertThat(answer.data("v")).isEqualTo("[" + expected + "]");
    return "ok";
  }
}
