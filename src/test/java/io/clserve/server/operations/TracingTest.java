package io.clserve.server.operations;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A server that exports spans to a collector on loopback, and logs JSON. */
class TracingTest {
  private static final String FIELDS = "'global': 1, 'args': {'v': [1], 'n': 1}";
  private static final String PARENT = "00f067aa0ba902b7";

  /** OTLP's bytes as Latin-1. Protocol buffers keep ids and texts as they are. */
  private static final List<String> exported = new CopyOnWriteArrayList<>();

  private static HttpServer collector;
  private static Server server;

  @BeforeAll
  static void start() throws IOException {
    collector = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    collector.createContext(
        "/v1/traces",
        exchange -> {
          exported.add(new String(exchange.getRequestBody().readAllBytes(), ISO_8859_1));
          exchange.sendResponseHeaders(200, -1);
          exchange.close();
        });
    collector.start();
    server =
        Server.start(
            "management.opentelemetry.tracing.export.otlp.endpoint=http://127.0.0.1:%d/v1/traces"
                .formatted(collector.getAddress().getPort()),
            "management.opentelemetry.tracing.export.schedule-delay=100ms",
            "logging.structured.format.console=logstash");
  }

  @AfterAll
  static void stop() {
    Stream.ofNullable(server).forEach(Server::close);
    collector.stop(0);
  }

  private static Client traced(String trace, String flags) {
    return server.client().with("traceparent", String.join("-", "00", trace, PARENT, flags));
  }

  private static String bytes(String hex) {
    return new String(HexFormat.of().parseHex(hex), ISO_8859_1);
  }

  @Test
  void exportsOnlyTheRequestThatItsCallerSampled() {
    String sampled = "4bf92f3577b34da6a3ce929d0e0e4736";
    String unsampled = "5cf92f3577b34da6a3ce929d0e0e4737";

    server.client().run(Kernels.ADD, FIELDS).ok();
    traced(unsampled, "00").run(Kernels.ADD, FIELDS).ok();
    traced(sampled, "01").run(Kernels.ADD, FIELDS).ok();

    await().atMost(Server.PATIENCE).until(() -> String.join("", exported).contains(bytes(sampled)));
    assertThat(String.join("", exported))
        .contains(bytes(PARENT), "cpu-0")
        .containsOnlyOnce("http post /v1/executions")
        .containsOnlyOnce("clserve.kernel_us")
        .doesNotContain(bytes(unsampled), "get_global_id");
  }

  @Test
  void logsAFailureAsJsonWithItsCallersTrace() {
    String trace = "6df92f3577b34da6a3ce929d0e0e4738";

    String id = traced(trace, "00").get("/v1/devices/gpu-9").expect(404).header("X-Request-Id");

    List<String> lines = server.log().lines().filter(line -> line.contains(id)).toList();
    assertThat(lines).hasSize(1);
    JsonNode line = Client.JSON.readTree(lines.getFirst());
    assertThat(line.get("requestId").asString()).isEqualTo(id);
    assertThat(line.get("traceId").asString()).isEqualTo(trace);
    assertThat(line.get("code").asString()).isEqualTo("device-not-found");
    assertThat(line.get("status").intValue()).isEqualTo(404);
  }
}
