package io.clserve.server.functions;

import static io.clserve.testing.Kernels.ADD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Cluster;
import io.clserve.testing.Contract;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Two replicas with one folder of functions, and several tenants and keys. */
class SharedFolderTest {
  private static final int ROUNDS = 8;

  @TempDir static Path folder;
  private static Cluster cluster;
  private static Client alice;
  private static Client bob;

  @BeforeAll
  static void start() throws IOException {
    cluster =
        new Cluster(
            2,
            "clserve.functions-dir=" + folder,
            "clserve.auth.call-keys.alice=caller,other-caller",
            "clserve.auth.keys.cy=key-of-cy",
            "clserve.auth.operators=alice",
            "clserve.limits.function-versions=6",
            "clserve.limits.function-memory=1MB");
    alice = cluster.client(0);
    bob = cluster.server(1).client().key(Cluster.OTHER_KEY);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  /** A version whose scalar and whose data each give its mark. */
  private static Answer publishMarked(Client client, String name, int mark) {
    var table = new int[2048];
    Arrays.fill(table, mark);
    return client.publish(
        name,
        "kernel void mark(global int* v, global const int* table, int n) { v[0] = table[v[0]]; v[1]"
            + " = n; }",
        "'global': 1, 'args': {'n': %d, 'table': %s}".formatted(mark, Arrays.toString(table)),
        "'inputs': {'v': {'shape': [2]}}");
  }

  @Test
  void noCallFailsOrMixesVersionsWhileBothPublishAndDelete() throws Exception {
    var marks = new ConcurrentHashMap<>(Map.of(1, 0));
    publishMarked(alice, "busy", 0).expect(201);
    var seen = new ConcurrentHashMap<String, Integer>();
    var done = new AtomicBoolean();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<?>> callers =
          IntStream.range(0, 4)
              .<Future<?>>mapToObj(
                  index ->
                      threads.submit(
                          () -> {
                            for (int calls = 0; calls < 100_000 && !done.get(); calls++) {
                              Answer answer =
                                  cluster
                                      .client(index % 2)
                                      .call("busy", "'args': {'v': [2047, 0]}");
                              seen.put(
                                  answer.ok().get("version") + " " + answer.data("v"),
                                  answer.json().get("version").asInt());
                            }
                          }))
              .toList();
      List<Future<?>> publishers =
          IntStream.range(0, 2)
              .<Future<?>>mapToObj(
                  index ->
                      threads.submit(
                          () -> {
                            for (int round = 1; round <= ROUNDS; round++) {
                              int mark = 100 * index + round;
                              int version =
                                  publishMarked(cluster.client(index), "busy", mark)
                                      .expect(201)
                                      .json()
                                      .get("version")
                                      .asInt();
                              assertThat(marks.put(version, mark))
                                  .as("an earlier version %d", version)
                                  .isNull();
                              Client other = cluster.client(1 - index);
                              assertThat(
                                      other
                                          .call("busy/versions/" + version, "'args': {'v': [0, 0]}")
                                          .numbers("v"))
                                  .containsExactly(mark, mark);
                              other.delete("/v1/functions/busy/versions/" + version).expect(204);
                              cluster
                                  .client(index)
                                  .get("/v1/functions/busy/versions/" + version)
                                  .problem(404, "function-not-found");
                            }
                          }))
              .toList();
      try {
        for (Future<?> publisher : publishers) {
          publisher.get();
        }
      } finally {
        done.set(true);
      }
      for (Future<?> caller : callers) {
        caller.get();
      }
    }
    assertThat(marks).hasSize(2 * ROUNDS + 1);
    assertThat(seen)
        .hasSizeGreaterThan(2)
        .allSatisfy(
            (answer, version) ->
                assertThat(answer).isEqualTo("%d [%d,%<d]", version, marks.get(version)));
  }

  @Test
  void anAcknowledgedVersionSurvivesSigkillAndItsDataACrash() {
    publishMarked(cluster.client(1), "lasting", 7).expect(201);
    cluster.start(1);
    Client restarted = cluster.client(1);
    await()
        .atMost(Server.PATIENCE)
        .until(
            () ->
                restarted.get("/actuator/functions").ok().findValuesAsString("building").stream()
                    .distinct()
                    .toList()
                    .equals(List.of("false")));

    Answer first = restarted.call("lasting", "'args': {'v': [0, 0]}");
    assertThat(first.data("v")).isEqualTo("[7,7]");
    assertThat(first.json().get("cache").asString()).isEqualTo("hit");
    restarted.call("lasting", "'args': {'v': [1073741824, 0]}").problem(422, "kernel-crashed");
    assertThat(restarted.call("lasting", "'args': {'v': [0, 0]}").data("v")).isEqualTo("[7,7]");
  }

  @Test
  void aCallGoesToTheReplicaThatHoldsItsBuffer() {
    Adders.publish(alice, "near", 6);
    String buffer = alice.post("/v1/buffers", "{'dtype': 'int32', 'data': [1]}").id();

    assertThat(
            cluster
                .client(1)
                .call("near", "'outputs': ['v'], 'args': {'v': {'buffer': '%s'}}".formatted(buffer))
                .data("v"))
        .isEqualTo("[7]");
  }

  @Test
  void sharesOnlyWithThoseThatTheNewestVersionNames() {
    Client cy = cluster.server(0).client().key("key-of-cy");
    Adders.publish(alice, "lent", 3, ", 'share': ['bob']").expect(201);

    JsonNode answer = Adders.call(bob, "alice.lent").ok();
    assertThat(answer.at("/outputs/v/data/0").asInt()).isEqualTo(3);
    assertThat(answer.get("function").asString()).isEqualTo("alice.lent");
    assertThat(answer.get("program").isNull()).isTrue();
    assertThat(bob.get("/v1/functions").ok().findValuesAsString("name"))
        .containsExactly("alice.lent");
    assertThat(bob.get("/v1/functions/alice.lent").ok().propertyNames())
        .doesNotContain("execution", "share");
    bob.delete("/v1/functions/alice.lent").problem(403, "forbidden", "owner");
    Adders.call(bob, "lent").problem(404, "function-not-found");
    Adders.call(cy, "alice.lent").problem(404, "function-not-found");
    cy.delete("/v1/functions/alice.lent").problem(404, "function-not-found");

    Adders.publish(alice, "lent", 4, ", 'share': ['*']").expect(201);
    assertThat(cy.get("/v1/functions/alice.lent").ok().get("versions").toString()).isEqualTo("[2]");
    Adders.publish(alice, "lent", 5);
    Adders.call(bob, "alice.lent/versions/1").problem(404, "function-not-found");
  }

  @Test
  void aCallKeyOnlyCallsAndFollowsItsOwnJobs() {
    Client caller = cluster.server(0).client().key("caller");
    Client elsewhere = cluster.server(1).client().key("caller");
    Adders.publish(alice, "open", 2);
    String own = Adders.call(caller.async(), "open").id();
    String others = Adders.call(caller.key("other-caller").async(), "open").id();

    elsewhere.get("/v1/jobs/" + own + "?waitMs=60000").ok();
    assertThat(elsewhere.get("/v1/jobs/" + own + "/result").data("v")).isEqualTo("[2]");
    assertThat(elsewhere.get("/v1/jobs").ok().findValuesAsString("id")).containsExactly(own);
    assertThat(caller.get("/v1/functions/open").ok().has("execution")).isFalse();
    assertThat(caller.get("/v1/me").ok().get("rights").toString()).isEqualTo("[\"call\"]");
    caller.get("/v2/models/open").ok();
    Stream.of(
            caller.get("/v1/jobs/" + others),
            caller.call("open", "'args': {'v': [1]}, 'keep': ['v']"),
            caller.get("/actuator/pool"))
        .forEach(answer -> answer.problem(403, "forbidden"));
    for (var path : Contract.API.get("paths").properties()) {
      for (String method : List.of("GET", "POST", "PUT", "DELETE")) {
        String route = method + " " + path.getKey();
        if (path.getValue().has(method.toLowerCase(Locale.ROOT))
            && !route.matches("(GET|POST) /(v1/functions|v2).*|GET /v1/(me|jobs)")) {
          caller
              .send(
                  method,
                  path.getKey().replaceAll("\\{\\w+}", "0"),
                  HttpRequest.BodyPublishers.noBody())
              .problem(403, "forbidden");
        }
      }
    }
  }

  @Test
  void onlyOperatorsReadTheActuator() {
    bob.get("/actuator/functions").problem(403, "forbidden", "operators");
    bob.get("/actuator/health/readiness").ok();
    cluster.server(0).client().get("/v2/health/ready").ok();
    assertThat(cluster.server(0).client().get("/v2").expect(401).json().has("error")).isTrue();
    assertThat(bob.get("/v1/me").ok().get("rights").toString()).doesNotContain("operate");
    assertThat(alice.get("/v1/me").ok().get("rights").toString()).contains("operate");
  }

  @Test
  void refusesWhatIsPastALimit() {
    IntStream.rangeClosed(1, 6).forEach(addend -> Adders.publish(alice, "many", addend));
    Adders.publish(alice, "many", 7, "").problem(413, "quota-exceeded", "function-versions");
    alice
        .publish(
            "large",
            ADD,
            "'global': 1, 'args': {'n': 1, 'v': {'base64': '%s'}}"
                .formatted(Samples.base64(new byte[600_000])),
            "'inputs': {}")
        .problem(413, "quota-exceeded", "function-memory");
  }

  @Test
  void aReadOnlyFolderServesAndTakesNoChange() throws IOException {
    Adders.publish(alice, "fixed", 9);
    Set<PosixFilePermission> before = Files.getPosixFilePermissions(folder);
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("r-xr-xr-x"));
    try {
      Adders.publish(alice, "fixed", 1, "").problem(409, "functions-read-only", "read-only");
      alice.delete("/v1/functions/fixed").problem(409, "functions-read-only");
      assertThat(Adders.addend(alice, "fixed")).isEqualTo(9);
    } finally {
      Files.setPosixFilePermissions(folder, before);
    }
  }

  /** As a kubelet updates a mounted ConfigMap: it swaps one link to a folder with all files. */
  private static void mount(int version) throws IOException {
    Path files = Files.createDirectory(folder.resolve("..2026_" + version));
    Files.writeString(
        files.resolve("alice.rolled.yaml"),
        "{version: %d, inputs: {v: {}}, execution: {source: rolled.cl, global: 1, args: {n: %<d}}}"
            .formatted(version));
    Files.writeString(files.resolve("rolled.cl"), ADD.replace("+= n", "+= n + " + 10 * version));
    Files.move(
        Files.createSymbolicLink(folder.resolve("..data_tmp"), files.getFileName()),
        folder.resolve("..data"),
        StandardCopyOption.ATOMIC_MOVE);
    FileUtils.deleteQuietly(folder.resolve("..2026_" + (version - 1)).toFile());
  }

  @Test
  void aConfigMapsUpdateRollsOutWithNoFailedCall() throws IOException {
    mount(1);
    for (String name : List.of("rolled.cl", "alice.rolled.yaml")) {
      Files.createSymbolicLink(folder.resolve(name), Path.of("..data", name));
    }
    List<Client> replicas = List.of(alice, cluster.client(1));
    assertThat(replicas)
        .allSatisfy(replica -> assertThat(Adders.addend(replica, "rolled")).isEqualTo(11));

    mount(2);

    await()
        .atMost(Server.PATIENCE)
        .pollInterval(Duration.ofMillis(5))
        .until(
            () -> {
              List<Integer> addends =
                  replicas.stream().map(replica -> Adders.addend(replica, "rolled")).toList();
              assertThat(addends).isSubsetOf(11, 22);
              return !addends.contains(11);
            });
  }
}
