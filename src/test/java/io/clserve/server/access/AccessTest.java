package io.clserve.server.access;

import static io.clserve.testing.Kernels.ADD;
import static io.clserve.testing.Kernels.assertWorks;
import static io.clserve.testing.Server.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jwt.PlainJWT;
import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Contract;
import io.clserve.testing.Remote;
import io.clserve.testing.Server;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A server with keys from its settings and from a folder, and an OIDC issuer. */
class AccessTest {
  private static final String ANN = "ann-first-4f9d";
  private static final String ANN_TOO = "ann-second-77c1";
  private static final String BOB = "bob-from-environment-0b2e";
  private static final String CY = "cy-from-file-a85c";
  private static final String PAGE = "https://notebook.example";
  private static final List<String> ACTUATOR =
      List.of(
          "/actuator",
          "/actuator/info",
          "/actuator/pool",
          "/actuator/devices",
          "/actuator/functions",
          "/actuator/contexts",
          "/actuator/prometheus");

  @TempDir static Path keys;
  private static Issuer issuer;
  private static Server server;
  private static Client nobody;
  private static Client ann;
  private static Client bob;
  private static Answer whileIssuerWasDown;

  @BeforeAll
  static void start() throws IOException, JOSEException {
    issuer = new Issuer();
    Files.writeString(keys.resolve("cy"), "\uFEFF" + CY + " \r\n\r\ncall cy-only-calls\r\n");
    Files.writeString(keys.resolve(".hidden"), "hidden-key");
    server =
        Server.launch(
                Map.of("CLSERVE_AUTH_KEYS_BOB", BOB),
                "clserve.auth.keys.ann=" + ANN + "," + ANN_TOO,
                "clserve.auth.keys-dir=" + keys,
                "clserve.auth.issuer=" + issuer.url(),
                "clserve.auth.allowed-origins=" + PAGE,
                "clserve.workers.max-per-device=8")
            .awaitReady();
    nobody = server.client();
    ann = nobody.key(ANN);
    bob = nobody.key(BOB);
    whileIssuerWasDown = nobody.key(issuer.sign(issuer.claims("dee"))).get("/v1/devices");
    issuer.open();
  }

  @AfterAll
  static void stop() {
    server.close();
    issuer.close();
  }

  @Test
  void everyRouteOfTheContractNeedsAKey() {
    var routes = new ArrayList<String>();
    for (var path : Contract.API.get("paths").properties()) {
      for (String method : List.of("GET", "POST", "PUT", "DELETE")) {
        if (path.getKey().startsWith("/v1/")
            && path.getValue().has(method.toLowerCase(Locale.ROOT))) {
          String route = path.getKey().replaceAll("\\{\\w+}", "0");
          for (Client client : List.of(nobody, nobody.key("wrong"))) {
            Answer answer = client.send(method, route, HttpRequest.BodyPublishers.noBody());
            answer.problem(401, "unauthorized", "Authorization: Bearer");
            assertThat(answer.header("WWW-Authenticate")).isEqualTo("Bearer");
            assertThat(answer.header("X-Request-Id")).isNotEmpty();
          }
          routes.add(method + " " + route);
        }
      }
    }
    assertThat(routes).contains("POST /v1/executions", "PUT /v1/buffers/0/data");
  }

  @Test
  void onlyAWholeKeyInTheBearerHeaderCounts() {
    for (String header :
        List.of(
            ANN,
            "Basic " + ANN,
            "Bearer",
            "Bearer " + ANN + "x",
            "Bearer " + ANN.substring(1),
            "Bearer " + ANN.toUpperCase(Locale.ROOT),
            "Bearer " + ANN + " " + BOB,
            "Bearer hidden-key",
            "Bearer a.b.c")) {
      nobody.with("Authorization", header).get("/v1/devices").problem(401, "unauthorized");
    }
    nobody.get("/v1/jobs?access_token=" + ANN).problem(401, "unauthorized");
    nobody.with("Authorization", "bearer  " + ANN).get("/v1/devices").ok();
  }

  @Test
  void aKeyCountsForOneRequestAndNotForItsConnection() throws IOException {
    String request = "GET /v1/jobs HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n";
    try (Socket socket =
        nobody.raw(
            request.formatted("Authorization: Bearer " + ANN)
                + request.formatted("Connection: close"))) {
      assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
          .containsSubsequence("HTTP/1.1 200", "HTTP/1.1 401")
          .doesNotContainIgnoringCase("Set-Cookie");
    }
  }

  @Test
  void noSpellingOfAPathGetsAroundTheKey() {
    for (String path :
        List.of(
            "/actuator/health/../pool",
            "/actuator/health/%2e%2e/pool",
            "/actuator/health/..;/pool",
            "/actuator/health/../../v1/devices",
            "/openapi.yaml/../v1/devices",
            "//v1/devices",
            "/%761/devices",
            "/v1;x/devices",
            "/./v1/devices",
            "/actuator/pool?/actuator/health",
            "/actuator/%70ool")) {
      assertThat(nobody.exchange("GET " + path + " HTTP/1.1\r\nHost: localhost"))
          .as(path)
          .matches("(?s)HTTP/1.1 40[01].*");
    }
  }

  @Test
  void onlyHealthAndTheContractNeedNoKey() {
    for (String path :
        List.of(
            "/actuator/health",
            "/actuator/health/liveness",
            "/actuator/health/readiness",
            "/openapi.yaml")) {
      nobody.get(path).expect(200);
      nobody.key("stale").get(path).expect(200);
    }
    ACTUATOR.forEach(path -> nobody.get(path).problem(401, "unauthorized"));
  }

  @Test
  void noKeyShowsInTheActuatorTheLogOrAWorker() throws IOException, JOSEException {
    String token = issuer.sign(issuer.claims("dee").audience("other"));
    String[] secrets = {ANN, ANN_TOO, BOB, CY, "mistyped-key", token};
    assertWorks(bob);
    assertThat(nobody.key("mistyped-key").get("/v1/jobs").expect(401).text())
        .doesNotContain(secrets);
    assertThat(nobody.key(token).get("/v1/jobs").expect(401).text()).doesNotContain(secrets);
    ann.get("/v1/jobs/none?key=" + ANN).expect(404);

    ACTUATOR.forEach(path -> assertThat(ann.get(path).expect(200).text()).doesNotContain(secrets));
    for (String endpoint :
        List.of("env", "configprops", "heapdump", "threaddump", "beans", "loggers")) {
      ann.get("/actuator/" + endpoint).expect(404);
    }
    assertThat(server.log()).contains("unauthorized").doesNotContain(secrets);
    Path worker = Path.of("/proc/" + Server.workers(ann, "run").getFirst().pid());
    assertThat(
            Files.readString(worker.resolve("environ"))
                + Files.readString(worker.resolve("cmdline")))
        .contains("POCL_CACHE_DIR")
        .doesNotContain(secrets);
  }

  @Test
  void aMountedFolderOfKeysIsFollowedAsItChanges() throws IOException {
    nobody.key(CY).get("/v1/jobs").ok();
    Client eve = nobody.key("eve-key");
    Files.writeString(keys.resolve("eve"), "eve-key\n");
    await().atMost(PATIENCE).until(() -> eve.get("/v1/jobs").status() == 200);

    // A file that someone got wrong must not keep another's key alive.
    Files.writeString(keys.resolve("typo"), "two words\n");
    Files.delete(keys.resolve("eve"));
    await().atMost(PATIENCE).until(() -> eve.get("/v1/jobs").status() == 401);
    nobody.key(CY).get("/v1/jobs").ok();
    await().atMost(PATIENCE).until(() -> server.log().contains("'typo'"));
    assertThat(server.log()).doesNotContain("two words", "eve-key");
    Files.delete(keys.resolve("typo"));
  }

  @Test
  void anotherTenantsIdsAreNotFound() {
    String program =
        ann.post("/v1/programs", "{'source': 'kernel void own(global int* v) { v[0] = 7; }'}").id();
    String buffer = ann.post("/v1/buffers", "{'dtype': 'int32', 'data': [5]}").id();
    String job = ann.async().run(ADD, "'global': 1, 'args': [[1], 1]").id();

    Map.of("program", program, "buffer", buffer, "job", job)
        .forEach(
            (kind, id) -> {
              String path = "/v1/" + kind + "s";
              bob.get(path + "/" + id).problem(404, kind + "-not-found");
              bob.delete(path + "/" + id).problem(404, kind + "-not-found");
              assertThat(bob.get(path).expect(200).text()).doesNotContain(id);
              assertThat(nobody.key(ANN_TOO).get(path).expect(200).text()).contains(id);
            });
    bob.get("/v1/jobs/" + job + "/result").problem(404, "job-not-found");
    bob.post("/v1/executions", "{'program': '%s', 'global': 1, 'args': [[0]]}".formatted(program))
        .problem(404, "program-not-found");
    for (Answer answer :
        List.of(
            bob.get("/v1/buffers/" + buffer + "/data"),
            bob.put("/v1/buffers/" + buffer + "/data", new byte[4]),
            bob.post("/v1/buffers?device=" + buffer, "{'bytes': 4}"),
            bob.run(ADD, "'global': 1, 'args': [{'buffer': '%s'}, 1]".formatted(buffer)),
            bob.run(ADD, "'global': 1, 'args': [[1], 1], 'outputs': ['%s']".formatted(buffer)))) {
      answer.problem(404, "buffer-not-found");
    }
    assertThat(ann.get("/v1/buffers/" + buffer + "/data").bytes()).containsExactly(5, 0, 0, 0);
  }

  @Test
  void tenantsShareNoCacheEntryWorkerOrSharedMemory() throws IOException {
    String source = ADD + " // built by both";
    String fields = "'global': 1, 'args': [[1], 1]";
    assertThat(
            Stream.of(ann, bob, ann, bob)
                .map(client -> client.run(source, fields).ok().get("cache").asString()))
        .containsExactly("miss", "miss", "hit", "hit");

    Seen anns = workerOf(ann);
    Seen bobs = workerOf(bob);

    assertThat(anns.worker).isNotEqualTo(bobs.worker);
    assertThat(anns.files).isNotEmpty().doesNotContainAnyElementsOf(bobs.files);
  }

  private record Seen(ProcessHandle worker, List<String> files) {}

  /** The worker that takes a long pipeline, which is then cancelled. */
  private static Seen workerOf(Client client) throws IOException {
    await().atMost(PATIENCE).until(() -> Server.workers(client, "busy").isEmpty());
    String job =
        client.async().run(ADD, "'global': 1, 'args': [[1], 0], 'repeat': 1000000000").id();
    await()
        .atMost(PATIENCE)
        .until(() -> client.get("/v1/jobs/" + job).ok().at("/progress/done").asLong() > 0);
    ProcessHandle worker = Server.workers(client, "busy").getFirst();
    var seen = new Seen(worker, sharedFiles(worker));
    client.delete("/v1/jobs/" + job).expect(204);
    return seen;
  }

  /** The inodes of the memory files that a process has mapped. */
  private static List<String> sharedFiles(ProcessHandle process) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + process.pid() + "/maps")).stream()
        .filter(line -> line.contains("/memfd:"))
        .map(line -> line.split(" +", -1)[4])
        .toList();
  }

  @Test
  void aTokensSubjectIsATenantApartFromAnyKeys() throws JOSEException {
    Client dee = nobody.key(issuer.sign(issuer.claims("dee")));
    String own = "/v1/buffers/" + dee.post("/v1/buffers", "{'bytes': 0}").id();
    String anns = "/v1/buffers/" + ann.post("/v1/buffers", "{'bytes': 0}").id();
    Client namesake = nobody.key(issuer.sign(issuer.claims("ann")));

    nobody
        .key(issuer.sign(issuer.claims("dee").audience(List.of("other", "clserve"))))
        .get(own)
        .ok();
    namesake.get(own).problem(404, "buffer-not-found");
    namesake.get(anns).problem(404, "buffer-not-found");
  }

  @Test
  void aLineOfAKeyFileOrATokensScopeMakesACallKey() throws JOSEException {
    for (String key :
        List.of(
            "cy-only-calls",
            issuer.sign(issuer.claims("dee").claim("scope", "openid clserve:call")))) {
      nobody.key(key).get("/v1/functions").ok();
      nobody.key(key).get("/v1/buffers").problem(403, "forbidden");
    }
  }

  @Test
  void refusesTokensThatAreExpiredForeignOrNotSigned() throws JOSEException {
    Map.of(
            issuer.sign(
                    issuer
                        .claims("dee")
                        .expirationTime(Date.from(Instant.now().minusSeconds(600)))),
                "expired",
            issuer.sign(issuer.claims("dee").expirationTime(null)), "exp",
            issuer.sign(issuer.claims("dee").audience("other")), "aud",
            issuer.sign(issuer.claims("dee").issuer(issuer.url() + "/other")), "iss",
            issuer.sign(issuer.claims(null)), "subject",
            Issuer.sign(issuer.claims("dee"), Issuer.newKey()), "signature",
            new PlainJWT(issuer.claims("dee").build()).serialize(), "none")
        .forEach(
            (token, cause) ->
                nobody.key(token).get("/v1/devices").problem(401, "unauthorized", cause));
  }

  @Test
  void anIssuerThatIsDownIsNotBlamedOnTheToken() {
    whileIssuerWasDown.problem(503, "replica-unavailable", "OIDC issuer");
    assertThat(whileIssuerWasDown.header("Retry-After")).isNotEmpty();
  }

  @Test
  void onlyAllowedPagesMayCallEvenWithAKey() {
    ann.with("Origin", "https://foreign.example").get("/v1/jobs").problem(403, "forbidden-origin");
    Client page = nobody.with("Origin", PAGE);

    assertThat(page.key(ANN).get("/v1/jobs").expect(200).header("Access-Control-Allow-Origin"))
        .isEqualTo(PAGE);
    assertThat(page.get("/v1/jobs").expect(401).header("Access-Control-Allow-Origin"))
        .isEqualTo(PAGE);
    assertThat(
            nobody.exchange(
                "OPTIONS /v1/executions HTTP/1.1\r\nHost: localhost\r\nOrigin: "
                    + PAGE
                    + "\r\n"
                    + "Access-Control-Request-Method: POST\r\n"
                    + "Access-Control-Request-Headers: authorization"))
        .startsWith("HTTP/1.1 200")
        .contains(
            "Access-Control-Allow-Origin: " + PAGE, "Access-Control-Allow-Headers: authorization");
  }

  @Test
  void withKeysAnyHostNameWillDo() {
    assertThat(
            nobody.exchange(
                "GET /v1/jobs HTTP/1.1\r\nHost: gpu.example\r\nAuthorization: Bearer " + ANN))
        .startsWith("HTTP/1.1 200");
  }

  @Test
  void aContextIsItsTenantsAloneAndNoCallKeyHasOne() {
    try (var remote = new Remote(ann)) {
      byte[] batch = remote.next("");

      bob.post(remote.path + "/batches", "application/octet-stream", batch)
          .problem(404, "context-not-found");
      bob.delete(remote.path).problem(404, "context-not-found");
      assertThat(bob.get("/v1/contexts").ok().get("contexts")).isEmpty();
      Client caller = nobody.key("cy-only-calls");
      caller.post("/v1/contexts", "{'version': 1}").problem(403, "forbidden");
      caller
          .post(remote.path + "/batches", "application/octet-stream", batch)
          .problem(403, "forbidden");
      remote.post(batch).expect(200);
    }
  }
}
