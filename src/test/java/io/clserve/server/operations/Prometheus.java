package io.clserve.server.operations;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.testing.Client;
import io.clserve.testing.Server;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A real Prometheus on loopback that scrapes one server every second. */
final class Prometheus implements AutoCloseable {
  private final Process process;
  private final Client client;
  private String time = "";

  Prometheus(Path folder, Client target, String key) throws IOException {
    Path config =
        Files.writeString(
            folder.resolve("prometheus.yaml"),
            """
            scrape_configs:
              - job_name: clserve
                scrape_interval: 1s
                metrics_path: /actuator/prometheus
                authorization: {credentials: %s}
                static_configs: [{targets: ["%s"]}]
            """
                .formatted(key, URI.create(target.base()).getAuthority()));
    String address = "127.0.0.1:" + Server.freePort();
    process =
        new ProcessBuilder(
                "prometheus",
                "--config.file=" + config,
                "--storage.tsdb.path=" + folder.resolve("series"),
                "--web.listen-address=" + address)
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("prometheus.log").toFile())
            .start();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    client = new Client("http://" + address);
  }

  /** The value of each series of an instant query, by the label given. */
  Map<String, Double> by(String label, String query) {
    return result(query)
        .collect(
            Collectors.toMap(
                series -> series.at("/metric/" + label).asString(), Prometheus::value));
  }

  List<Double> values(String query) {
    return result(query).map(Prometheus::value).toList();
  }

  /**
   * Says whether the condition holds, and if so keeps all later queries at that scrape. A later
   * scrape that times out would leave them empty.
   */
  boolean stayWhere(String condition) {
    List<Double> scraped = values("timestamp(up) and on () (" + condition + ")");
    scraped.forEach(seconds -> time = "&time=" + Instant.ofEpochMilli(Math.round(seconds * 1000)));
    return !scraped.isEmpty();
  }

  private Stream<JsonNode> result(String query) {
    return client
        .get("/api/v1/query?query=" + URLEncoder.encode(query, UTF_8) + time)
        .ok()
        .at("/data/result")
        .valueStream();
  }

  private static double value(JsonNode series) {
    return Double.parseDouble(series.at("/value/1").asString());
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
