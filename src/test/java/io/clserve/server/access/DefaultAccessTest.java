package io.clserve.server.access;

import static io.clserve.testing.Kernels.ADD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clserve.server.settings.Settings;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.env.StandardEnvironment;

/** Servers for which nobody has set a key. */
class DefaultAccessTest {
  private static String get(Client client, String host) {
    return client.exchange("GET /v1/devices HTTP/1.1\r\nHost: " + host);
  }

  /** These servers need no device, and start sooner without. */
  private static Server withoutDevice(String... settings) {
    return Server.launch(Map.of("OCL_ICD_VENDORS", "/nonexistent/none.so"), settings);
  }

  @Test
  void listensOnLoopbackAlone() throws IOException {
    assertListensOnLoopbackAlone(URI.create(Server.shared().client().base()).getPort());
  }

  private static void assertListensOnLoopbackAlone(int port) throws IOException {
    var sockets = new ArrayList<String>();
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      sockets.addAll(Files.exists(table) ? Files.readAllLines(table) : List.of());
    }
    String suffix = ":%04X".formatted(port);
    assertThat(
            sockets.stream()
                .map(line -> line.strip().split(" +", -1)[1])
                .filter(local -> local.endsWith(suffix)))
        .isNotEmpty()
        .allMatch(local -> local.endsWith("0100007F" + suffix), "is 127.0.0.1");
  }

  @Test
  void refusesAForeignPageAndTakesItsOwn() {
    Client client = Server.shared().client();
    for (String origin :
        List.of(
            "https://foreign.example",
            "null",
            "http://127.0.0.1:1",
            client.base() + ".foreign.example")) {
      client
          .with("Origin", origin)
          .run(ADD, "'global': 1, 'args': [[1], 1]")
          .problem(403, "forbidden-origin", "clserve.auth.allowed-origins");
      client.with("Origin", origin).get("/actuator/pool").problem(403, "forbidden-origin");
    }
    Kernels.assertWorks(client.with("Origin", client.base()));
  }

  @Test
  void refusesAForeignNameThatPointsAtLoopback() {
    Client client = Server.shared().client();
    for (String host :
        List.of(
            "foreign.example:8080",
            "localhost.foreign.example",
            "127.0.0.1.foreign.example",
            "notlocalhost")) {
      assertThat(get(client, host))
          .startsWith("HTTP/1.1 403")
          .contains("forbidden-origin", "clserve.auth.allowed-hosts");
    }
    for (String host :
        List.of("localhost", "LOCALHOST:80", "gpu.localhost", "127.0.0.1:9", "[::1]:8080")) {
      assertThat(get(client, host)).startsWith("HTTP/1.1 200");
    }
  }

  @Test
  void aManagementPortStaysOnLoopbackWithItsServer() throws IOException {
    int port = Server.freePort();
    try (Server server =
        withoutDevice("management.server.port=" + port, "clserve.auth.allowed-hosts=gpu.example")) {
      assertListensOnLoopbackAlone(port);
      assertThat(get(server.client(), "GPU.example:8080")).startsWith("HTTP/1.1 200");
      assertThat(get(server.client(), "other.example")).startsWith("HTTP/1.1 403");
    }
  }

  @Test
  void beyondLoopbackAKeyIsGeneratedAndOnlyTheManagementPortNeedsNone() throws IOException {
    int port = Server.freePort();
    try (Server server =
        withoutDevice(
            "server.address=0.0.0.0",
            "server.forward-headers-strategy=native",
            "management.server.address=127.0.0.1",
            "management.server.port=" + port)) {
      Matcher logged = Pattern.compile("key is: ([0-9a-f]{48})").matcher(server.log());
      assertThat(logged.find()).as(server::log).isTrue();
      Client api = server.client();
      var management = new Client("http://127.0.0.1:" + port);

      api.get("/v1/devices").problem(401, "unauthorized");
      api.key(logged.group(1)).get("/v1/devices").ok();
      api.with("X-Forwarded-Port", Integer.toString(port))
          .get("/actuator/info")
          .problem(401, "unauthorized");
      management.get("/v1/devices").problem(401, "unauthorized");
      assertThat(management.exchange("GET /%zz HTTP/1.1\r\nHost: localhost"))
          .contains("application/problem+json", "invalid-request");
      for (String endpoint : List.of("info", "pool", "devices", "prometheus")) {
        assertThat(management.get("/actuator/" + endpoint).expect(200).text())
            .doesNotContain(logged.group(1));
      }
      assertThat(server.log()).containsOnlyOnce(logged.group(1));
    }
  }

  @Test
  void keysThatCannotWorkStopTheStartWithoutBeingShown(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("ann"), "s3cret s3cret");
    Map.of(
            Map.of("keys.ann", ""), "'ann'",
            Map.of("keys.ann", "\"s3cret\""), "quotes",
            Map.of("keys.ann", "s3cret", "keys.bob", "s3cret"), "the same key",
            Map.of("keys-dir", folder.toString()), "spaces")
        .forEach(
            (given, cause) -> {
              var properties =
                  new HashMap<>(Map.of("clserve.data-dir", "data", "clserve.work-dir", "work"));
              given.forEach((name, value) -> properties.put("clserve.auth." + name, value));
              Settings settings =
                  new Binder(new MapConfigurationPropertySource(properties))
                      .bindOrCreate("clserve", Settings.class);
              assertThatThrownBy(() -> new Access(settings, new StandardEnvironment()))
                  .hasMessageContaining(cause)
                  .hasMessageNotContaining("s3cret");
            });
  }

  @Test
  void aMisspeltSettingIsNamedWithoutItsValue() {
    try (Server server =
        withoutDevice(
            "clserve.auth.key.ann=a-secret",
            "clserve.limits.maxTimeout=1m",
            "clserve.auth.allowed-hosts[0]=a.example",
            "clserve.workers.environment.POCL_DEBUG=0",
            "clserve.cluster.timeout=3s")) {
      assertThat(server.log().lines().filter(line -> line.contains("has no effect")))
          .singleElement()
          .asString()
          .contains("clserve.auth.key.ann");
      assertThat(server.log()).doesNotContain("a-secret");
    }
  }

  @Test
  void aSettingOutOfRangeStopsTheStart() {
    try (Server server = withoutDevice("clserve.limits.tenant-share=50")) {
      assertThat(server.process().isAlive()).isFalse();
      assertThat(server.log()).contains("clserve.limits.tenant-share must be");
    }
  }

  @Test
  void pathsAndQueriesAsPeopleTypeThemGetTheUsualAnswers() {
    Client client = Server.shared().client();

    client.get("/error").problem(404, "route-not-found");
    assertThat(
            client.exchange(
                "GET /v1/devices?device={\"type\":\"cpu\"} HTTP/1.1\r\nHost: localhost"))
        .startsWith("HTTP/1.1 200")
        .contains("cpu-0");
  }
}
