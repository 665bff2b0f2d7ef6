package io.clserve.server.operations;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** One known mix of requests, as a real Prometheus and the log then show it. */
class MonitoringTest {
  private static final String KEY = "key-of-the-monitoring-test";
  private static final String SECRET = "trade_secret";
  private static final String ADD_FIELDS = "'global': 2, 'args': {'v': [1, 2], 'n': 40}";
  private static final Pattern GPU_ONLY =
      Pattern.compile("_utilization_|_temperature_|_power_|state=\"used\"");

  private static Server server;
  private static Client client;
  private static Prometheus prometheus;
  private static final List<Answer> failures = new ArrayList<>();
  private static final List<Integer> probes = new ArrayList<>();
  private static String scrapeDuringKernel;
  private static long kernelMicros;

  @BeforeAll
  static void sendTheMix(@TempDir Path folder) throws IOException {
    server = Server.start("clserve.auth.keys.lab=" + KEY);
    client = server.client().key(KEY);
    prometheus = new Prometheus(folder, client, KEY);
    await()
        .atMost(Server.PATIENCE)
        .ignoreExceptions()
        .untilAsserted(() -> assertThat(prometheus.values("clserve_ready")).containsExactly(1.0));

    client
        .publish("add", Kernels.ADD, "'global': 2, 'args': {'n': 40}", "'inputs': {'v': {}}")
        .expect(201);
    kernelMicros +=
        client.call("add", "'args': {'v': [1, 2]}").ok().at("/timing/kernelUs").asLong();
    // A rate needs a sample from before the increase.
    await()
        .atMost(Server.PATIENCE)
        .until(() -> !prometheus.values("clserve_function_calls_total").isEmpty());
    kernelMicros +=
        client.call("add", "'args': {'v': [3, 4]}").ok().at("/timing/kernelUs").asLong();

    for (int i = 0; i < 5; i++) {
      kernelMicros += client.run(Kernels.ADD, ADD_FIELDS).ok().at("/timing/kernelUs").asLong();
    }
    fails("build-failed", client.run("kernel void k() { " + SECRET + "; }", "'global': 1"));
    fails("invalid-argument", client.call("add", "'args': {}"));
    for (int i = 0; i < 3; i++) {
      fails(
          "invalid-argument", client.run(Kernels.ADD, "'global': 1, 'args': {'v': [1.5], 'n': 1}"));
    }
    for (int i = 0; i < 2; i++) {
      fails("kernel-crashed", client.run(Kernels.CRASH, "'global': 1, 'args': {'v': [0]}"));
      probe();
    }
    fails(
        "kernel-timeout",
        client.run(Kernels.ENDLESS, "'global': 1, 'args': {'v': [0]}, 'timeoutMs': 300"));
    fails("unauthorized", server.client().run(Kernels.ADD, ADD_FIELDS));
    fails("route-not-found", client.get("/v1/nothing,status=200"));
    client.post("/v1/buffers", "application/octet-stream", new byte[1000]).id();

    String job = client.async().run(Kernels.ENDLESS, "'global': 1, 'args': {'v': [0]}").id();
    Server.awaitSpinning(client);
    probe();
    scrapeDuringKernel = scrape();
    client.delete("/v1/jobs/" + job);

    await()
        .atMost(Server.PATIENCE)
        .until(
            () ->
                prometheus.stayWhere(
                    "clserve_worker_restarts_total{reason='cancelled'} * on ()"
                        + " clserve_jobs{state='cancelled'} == 1"));
  }

  private static void fails(String code, Answer answer) {
    assertThat(answer.json().path("code").asString("")).as("%s", answer).isEqualTo(code);
    failures.add(answer);
  }

  private static void probe() {
    probes.add(server.client().get("/actuator/health/liveness").status());
    probes.add(server.client().get("/actuator/health/readiness").status());
  }

  private static String scrape() {
    return client.get("/actuator/prometheus").expect(200).text();
  }

  @AfterAll
  static void stop() {
    Stream.ofNullable(prometheus).forEach(Prometheus::close);
    Stream.ofNullable(server).forEach(Server::close);
  }

  @Test
  void countsExactlyWhatWasSent() {
    assertThat(prometheus.by("outcome", "clserve_execution_seconds_count{device='cpu-0'}"))
        .isEqualTo(
            Map.of(
                "ok", 7.0,
                "build-failed", 1.0,
                "invalid-argument", 3.0,
                "kernel-crashed", 2.0,
                "kernel-timeout", 1.0));
    assertThat(prometheus.by("code", "clserve_request_failures_total > 0"))
        .isEqualTo(
            Map.of(
                "build-failed",
                1.0,
                "invalid-argument",
                4.0,
                "kernel-crashed",
                2.0,
                "kernel-timeout",
                1.0,
                "unauthorized",
                1.0,
                "route-not-found",
                1.0));
    assertThat(
            prometheus.by(
                "outcome", "clserve_function_calls_total{function='lab.add',version='1'}"))
        .isEqualTo(Map.of("ok", 2.0, "invalid-argument", 1.0));
    assertThat(prometheus.by("reason", "clserve_worker_restarts_total > 0"))
        .isEqualTo(Map.of("crash", 2.0, "timeout", 1.0, "cancelled", 1.0));
    assertThat(prometheus.by("result", "clserve_program_cache_total"))
        .isEqualTo(Map.of("miss", 3.0, "disk", 0.0, "hit", 12.0));
    assertThat(prometheus.by("direction", "clserve_transfer_bytes_total"))
        .isEqualTo(Map.of("upload", 7 * 8 + 1000.0, "download", 7 * 8.0));
    assertThat(prometheus.values("clserve_resident_bytes")).containsExactly(1000.0);
  }

  @Test
  void timesEachPhaseAsTheAnswersDid() {
    assertThat(prometheus.by("phase", "clserve_execution_phase_seconds_count"))
        .isEqualTo(
            Map.of("queue", 7.0, "build", 7.0, "upload", 7.0, "kernel", 7.0, "download", 7.0));
    assertThat(prometheus.by("phase", "clserve_execution_phase_seconds_sum").get("kernel") * 1e6)
        .isCloseTo((double) kernelMicros, within(7.0));
    Map<String, Double> timedOut =
        prometheus.by("le", "clserve_execution_seconds_bucket{outcome='kernel-timeout'}");
    assertThat(timedOut.keySet().stream().filter(le -> !le.equals("+Inf")).map(Double::valueOf))
        .contains(50e-6, 60.0, 3600.0);
    assertThat(timedOut).containsEntry("0.25", 0.0).containsEntry("+Inf", 1.0);
    assertThat(prometheus.values("clserve_device_busy_seconds_total").getFirst())
        .isGreaterThan(0.3);
  }

  @Test
  void staysHealthyAndScrapableThroughCrashesAndAnEndlessKernel() {
    assertThat(probes).hasSize(6).containsOnly(200);
    assertThat(prometheus.values("min_over_time(clserve_device_up[1h])")).containsExactly(1.0);
    assertThat(scrapeDuringKernel)
        .contains(
            "clserve_workers{device=\"cpu-0\",state=\"busy\"} 1.0",
            "clserve_jobs{state=\"running\"} 1.0");
  }

  @Test
  void everyStateOfAWorkerHasItsGauge() {
    assertThat(scrapeDuringKernel).contains("clserve_workers{device=\"cpu-0\",state=\"tidying\"}");
  }

  @Test
  void ourMetricsPassPromtoolAndAreDocumented() throws Exception {
    String ours =
        scrape()
            .lines()
            .filter(line -> line.matches("(# \\w+ )?clserve_.*"))
            .collect(joining("\n", "", "\n"));

    assertThat(Tool.run(ours, "promtool", "check", "metrics")).isEmpty();
    List<String> names =
        Pattern.compile("# TYPE (\\w+)")
            .matcher(ours)
            .results()
            .map(type -> "`" + type.group(1).replaceFirst("_max$", "") + "`")
            .toList();
    assertThat(names).contains("`clserve_device_info`", "`clserve_queue_depth`");
    assertThat(Files.readString(Path.of("docs/monitoring.md"))).contains(names);
  }

  @Test
  void everyDashboardQueryRunsAndHasDataUnlessItNeedsAGpu() {
    List<String> queries =
        Client.JSON.readTree(new File("helm/files/dashboard.json")).findValuesAsString("expr");

    assertThat(queries).isNotEmpty();
    for (String query : queries) {
      List<Double> values =
          prometheus.values(
              query.replace("$__rate_interval", "10m").replaceAll("\\$(instance|device)", ".+"));
      if (GPU_ONLY.matcher(query).find()) {
        assertThat(values).as(query).isEmpty();
      } else {
        assertThat(values).as(query).isNotEmpty().noneMatch(value -> value.isNaN());
      }
    }
  }

  @Test
  void alertsNameMetricsThatTheServerHas() {
    List<String> names =
        Pattern.compile("clserve_\\w+")
            .matcher(AlertsTest.RULES.toString())
            .results()
            .map(MatchResult::group)
            .filter(GPU_ONLY.asPredicate().negate())
            .toList();

    assertThat(names)
        .isNotEmpty()
        .allSatisfy(name -> assertThat(prometheus.values(name)).as(name).isNotEmpty());
  }

  @Test
  void logsOneLinePerFailureWithTheAnswersIdAndNoSource() {
    List<String> log = server.log().lines().toList();

    for (Answer answer : failures) {
      String id = answer.header("X-Request-Id");
      assertThat(answer.json().get("requestId").asString()).isEqualTo(id);
      assertThat(
              log.stream()
                  .filter(line -> line.contains("Request failed"))
                  .filter(line -> line.contains("requestId=\"" + id + "\"")))
          .singleElement()
          .asString()
          .contains(
              "status=\"" + answer.status() + "\"",
              "code=\"" + answer.json().get("code").asString() + "\"");
    }
    assertThat(log.stream().filter(line -> line.contains("Request failed")))
        .hasSameSizeAs(failures);
    assertThat(log.stream().filter(line -> line.contains("Worker restarted device=\"cpu-0\"")))
        .hasSize(4)
        .filteredOn(line -> !line.contains("cancelled"))
        .allMatch(
            line ->
                failures.stream()
                    .anyMatch(failure -> line.contains(failure.header("X-Request-Id"))));
    assertThat(failures.getFirst().text()).contains(SECRET);
    assertThat(server.log())
        .contains("tenant=\"lab\"", "path=\"/v1/nothing?status?200\"")
        .doesNotContain(SECRET, KEY, "traceId");
  }

  @Test
  void keepsACallersRequestIdOnlyIfItIsPlain() {
    assertThat(client.with("X-Request-Id", "lb-42").get("/v1/devices").header("X-Request-Id"))
        .isEqualTo("lb-42");
    assertThat(client.with("X-Request-Id", "a\" b=\"c").get("/v1/devices").header("X-Request-Id"))
        .matches("[0-9a-f]{16}");
  }

  @Test
  void describesDevicesDriversAndConfinement() {
    JsonNode device = client.get("/actuator/devices").ok().at("/devices/0");
    JsonNode info = client.get("/actuator/info").ok();

    assertThat(device.get("properties"))
        .isEqualTo(client.get("/v1/devices/cpu-0").ok().get("properties"));
    assertThat(device.at("/health/status").asString()).isEqualTo("UP");
    assertThat(device.get("readings").toString()).isEqualTo("{}");
    assertThat(device.get("residentBytes").asLong()).isEqualTo(1000);
    assertThat(prometheus.by("name", "clserve_device_info"))
        .isEqualTo(Map.of(device.get("name").asString(), 1.0));
    assertThat(info.at("/build/artifact").asString()).isEqualTo("clserve");
    assertThat(info.at("/drivers/0/devices/cpu-0"))
        .isEqualTo(device.at("/properties/driver_version"));
    assertThat(info.at("/confinement/mode").asString()).isEqualTo("on");
    assertThat(info.at("/confinement/missing").isArray()).isTrue();
  }
}
