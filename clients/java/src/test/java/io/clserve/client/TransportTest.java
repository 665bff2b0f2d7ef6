package io.clserve.client;

import static io.clserve.client.Fixtures.failure;
import static io.clserve.client.Fixtures.saxpy;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A server in front of the real one gives the answers that a test has planned, and passes on the
 * rest.
 */
class TransportTest {
  private final Queue<HttpHandler> planned = new ConcurrentLinkedQueue<>();
  private final List<String> bodies = new CopyOnWriteArrayList<>();
  private final HttpClient onward =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private HttpServer front;
  private String address;

  @BeforeEach
  void start() throws IOException {
    serve(HttpServer.create());
  }

  private void serve(HttpServer server) throws IOException {
    front = server;
    front.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    front.createContext("/", this::handle);
    front.start();
    address = "127.0.0.1:" + front.getAddress().getPort();
  }

  @AfterEach
  void stop() {
    front.stop(0);
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      byte[] body = exchange.getRequestBody().readAllBytes();
      bodies.add(new String(body, UTF_8));
      if (!planned.isEmpty()) {
        planned.remove().handle(exchange);
        return;
      }
      var request =
          HttpRequest.newBuilder(
                  URI.create(System.getenv("CLSERVE_URL") + exchange.getRequestURI().getPath()))
              .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
      for (String name : List.of("Authorization", "Accept", "Content-Type", "Prefer")) {
        exchange
            .getRequestHeaders()
            .getOrDefault(name, List.of())
            .forEach(value -> request.header(name, value));
      }
      var answer =
          onward.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray()).join();
      answer(
          exchange,
          answer.statusCode(),
          answer.headers().firstValue("Content-Type").orElseThrow(),
          answer.body());
    }
  }

  private static void answer(HttpExchange exchange, int status, String type, byte[] body)
      throws IOException {
    exchange.getResponseHeaders().set("Content-Type", type);
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
  }

  private void refuse(int status, String code, String retryAfter) {
    planned.add(
        exchange -> {
          exchange.getResponseHeaders().set("Retry-After", retryAfter);
          answer(
              exchange,
              status,
              "application/problem+json",
              Json.MAPPER.writeValueAsBytes(
                  Map.of("status", status, "code", code, "detail", "Planned.")));
        });
  }

  private Clserve client() {
    return Clserve.configure().url(address + "/").connect();
  }

  private static void assertWorks(Clserve gpu) {
    assertThat(gpu.run(saxpy()).output("y").floats()).containsExactly(12, 24, 36);
  }

  @Test
  void aSourceIsSentOnceAndAgainWhenTheServerHasLostIt() {
    Clserve gpu = client();
    String id = (String) gpu.run(saxpy()).fields().get("program");
    assertWorks(gpu);
    Clserve.connect().deleteProgram(id);
    assertWorks(gpu);

    assertThat(bodies)
        .map(body -> body.contains("kernel void"))
        .containsExactly(true, false, false, true);
  }

  @Test
  void refusalsAreRetriedUntilTheDeadline() {
    refuse(429, "overloaded", "0");
    refuse(503, "device-unavailable", "Wed, 21 Oct 2015 07:28:00 GMT");
    assertWorks(client());
    assertThat(bodies).hasSize(3);

    refuse(429, "overloaded", "3600");
    assertThat(failure(() -> client().run(saxpy())).code()).isEqualTo("overloaded");
    assertThat(bodies).hasSize(4);
  }

  @Test
  void whatMayHaveRunIsNeverSentAgain() {
    refuse(424, "outcome-unknown", "0");
    planned.add(HttpExchange::close);
    planned.add(
        exchange ->
            answer(
                exchange,
                503,
                "text/html",
                "<html><title>Upstream\nis down</title><body>Sorry".getBytes(UTF_8)));

    assertThat(failure(() -> client().run(saxpy())).status()).isEqualTo(424);
    assertThat(failure(() -> client().run(saxpy())).code()).isEqualTo("outcome-unknown");
    assertThat(failure(() -> client().run(saxpy())))
        .hasMessageContaining("status 503: 'Upstream is down'");
    assertThat(bodies).hasSize(3);
  }

  @Test
  void anAnswerThatIsNotClservesIsNoResult() {
    planned.add(exchange -> answer(exchange, 200, "text/html", "<h1>Sign in</h1>".getBytes(UTF_8)));
    planned.add(
        exchange ->
            answer(exchange, 200, Transport.SAFETENSORS, new byte[] {9, 0, 0, 0, 0, 0, 0, 0, '{'}));

    assertThat(failure(client()::devices)).hasMessageContaining("'Sign in'");
    assertThat(failure(() -> client().run(saxpy())).code()).isEqualTo("bad-answer");
  }

  @Test
  void jsonInPlaceOfABuffersDataIsNotReadAsZeros() {
    byte[] json = "{\"bytes\": 4}".getBytes(UTF_8);
    planned.add(exchange -> answer(exchange, 200, "application/json", json));
    planned.add(exchange -> answer(exchange, 200, "application/json", json));

    assertThat(failure(client().buffer("any")::read).code()).isEqualTo("bad-answer");
  }

  @Test
  void aWaitOutlastsAProxysErrorPage() {
    try (Job<Result> job = Clserve.connect().submit(saxpy())) {
      job.result();
      planned.add(exchange -> answer(exchange, 502, "text/html", "Bad Gateway".getBytes(UTF_8)));

      assertThat(client().job(job.id()).result().output("y").floats()).containsExactly(12, 24, 36);
    }
  }

  @Test
  void aSubmissionWhoseAnswerIsLostIsSentAgainWithItsKey() {
    var keys = new CopyOnWriteArrayList<String>();
    HttpHandler hangUp =
        exchange -> keys.add(exchange.getRequestHeaders().getFirst("Idempotency-Key"));
    planned.addAll(List.of(hangUp, hangUp));

    String id = client().submit(saxpy()).id();

    assertThat(keys).hasSize(2).doesNotContainNull().containsOnly(keys.get(0));
    try (Job<Result> job = Clserve.connect().job(id)) {
      assertThat(job.result().output("y").floats()).containsExactly(12, 24, 36);
    }
  }

  @Test
  void aServerThatIsNotThereGivesOnePlainError() {
    front.stop(0);

    assertThat(failure(() -> client().run(saxpy())))
        .hasMessageContaining(address + " cannot be reached");
  }

  @Test
  void theProxyVariablesApply() {
    var environment =
        new HashMap<>(
            Map.of(
                "CLSERVE_URL",
                System.getenv("CLSERVE_URL"),
                "CLSERVE_KEY",
                System.getenv("CLSERVE_KEY"),
                "HTTP_PROXY",
                address));
    assertWorks(new Connection(environment).connect());
    assertThat(bodies).hasSize(1);

    environment.put("no_proxy", "example.org, 127.0.0.1,localhost");
    assertWorks(new Connection(environment).connect());
    assertThat(bodies).hasSize(1);
  }

  @Test
  void aCaFileMakesAServerTrusted(@TempDir Path folder) throws Exception {
    Path store = folder.resolve("server.p12");
    String keytool =
        System.getProperty("java.home")
            + "/bin/keytool -genkeypair -alias a -keyalg EC -dname CN=test -ext san=ip:127.0.0.1"
            + " -storepass secret -keystore";
    var command = new ArrayList<>(List.of(keytool.split(" ", -1)));
    command.add(store.toString());
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    KeyStore keys = KeyStore.getInstance(store.toFile(), "secret".toCharArray());
    var managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, "secret".toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), null, null);
    HttpsServer secure = HttpsServer.create();
    secure.setHttpsConfigurator(new HttpsConfigurator(context));
    front.stop(0);
    serve(secure);
    Path pem =
        Files.writeString(
            folder.resolve("ca.pem"),
            "-----BEGIN CERTIFICATE-----\n"
                + Base64.getMimeEncoder().encodeToString(keys.getCertificate("a").getEncoded())
                + "\n-----END CERTIFICATE-----\n");
    Connection connection = Clserve.configure().url("https://" + address);
    float[] x = new float[2 << 20];
    Arrays.fill(x, 3);

    assertThat(failure(connection.connect()::devices))
        .hasMessageContaining("cannot be reached", "certification path");
    assertThat(
            connection
                .caFile(pem)
                .connect()
                .run(saxpy().global(x.length).arg("x", x).arg("y", x))
                .output("y")
                .floats())
        .hasSize(x.length)
        .containsOnly(9);
  }
}
