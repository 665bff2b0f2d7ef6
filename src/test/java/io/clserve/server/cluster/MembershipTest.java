package io.clserve.server.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Client;
import io.clserve.testing.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How replicas come to know each other. */
class MembershipTest {
  private static final String KEY = "key-of-alice";

  @TempDir Path folder;

  /** The JDK reads this file at each look-up, in place of asking DNS. */
  private void publish(String... addresses) throws IOException {
    Path next = folder.resolve("next");
    Files.write(
        next,
        Stream.concat(
                Stream.of("127.0.0.1 localhost"),
                Arrays.stream(addresses).map(address -> address + " peers.test"))
            .toList());
    Files.move(next, folder.resolve("hosts"), StandardCopyOption.ATOMIC_MOVE);
  }

  private Server launch(String address, int port, String... settings) {
    List<String> base =
        List.of(
            "server.address=" + address,
            "server.port=" + port,
            "clserve.auth.keys.alice=" + KEY,
            "clserve.cluster.self=http://" + address + ":" + port,
            "clserve.cluster.peers-dns=peers.test",
            "clserve.cluster.secret=shared");
    return Server.launch(
        Map.of(
            "JAVA_TOOL_OPTIONS",
            "-Dsun.net.inetaddr.ttl=0 -Dsun.net.inetaddr.negative.ttl=0 -Djdk.net.hosts.file="
                + folder.resolve("hosts")),
        Stream.concat(base.stream(), Arrays.stream(settings)).toArray(String[]::new));
  }

  private static Client at(String address, int port) {
    var client = new Client("http://" + address + ":" + port).key(KEY);
    await()
        .atMost(Server.PATIENCE)
        .until(() -> client.get("/actuator/health/readiness").status() == 200);
    return client;
  }

  private static void awaitStatus(Client client, String path, int status) {
    await().atMost(Server.PATIENCE).untilAsserted(() -> client.get(path).expect(status));
  }

  @Test
  void peersComeAndGoThroughDns() throws IOException {
    int port = Server.freePort();
    publish("127.0.0.1");
    try (var _ = launch("127.0.0.1", port, "clserve.cluster.dns-lag=1h");
        var _ =
            launch(
                "127.0.0.2",
                port,
                "clserve.cluster.dns-lag=0s",
                "clserve.cluster.rejoin-wait=1h")) {
      Client first = at("127.0.0.1", port);
      Client second = at("127.0.0.2", port);
      String onFirst = "/v1/buffers/" + first.post("/v1/buffers", "{'bytes': 4}").id();
      String onSecond = "/v1/buffers/" + second.post("/v1/buffers", "{'bytes': 8}").id();

      first.get(onSecond).problem(503, "replica-unavailable", "DNS");
      publish("127.0.0.1", "127.0.0.2");
      awaitStatus(first, onSecond, 200);
      assertThat(second.get(onFirst).ok().get("bytes").asInt()).isEqualTo(4);

      publish("127.0.0.2");
      awaitStatus(second, onFirst, 410);
      // Unlike its buffers, its jobs may come back, at any address.
      second
          .get(onFirst.replace("buffers/buf-", "jobs/job-"))
          .problem(503, "replica-unavailable", "away");

      // A name that does not resolve says nothing of who is gone.
      publish();
      awaitStatus(second, onFirst, 503);
      assertThat(first.get(onSecond).ok().get("bytes").asInt()).isEqualTo(8);
    }
  }

  @Test
  void saysWhenTheSecretsDiffer() throws IOException {
    int port = Server.freePort();
    publish("127.0.0.1", "127.0.0.2");
    try (var _ = launch("127.0.0.1", port);
        var _ = launch("127.0.0.2", port, "clserve.cluster.secret=another")) {
      String id = at("127.0.0.1", port).post("/v1/buffers", "{'bytes': 4}").id();

      at("127.0.0.2", port)
          .get("/v1/buffers/" + id)
          .problem(503, "replica-unavailable", "clserve.cluster.secret");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "clserve.cluster.secret=, A cluster needs clserve.cluster.secret",
    "clserve.cluster.peers=http://localhost:1, must list this replica"
  })
  void refusesToStartWithSettingsThatCannotWork(String setting, String complaint) {
    try (Server server =
        Server.launch(
            Map.of(),
            "clserve.cluster.self=http://127.0.0.1:1",
            "clserve.cluster.peers=http://127.0.0.1:1",
            "clserve.cluster.secret=shared",
            setting)) {
      assertThat(server.process().isAlive()).isFalse();
      assertThat(server.log()).contains(complaint);
    }
  }

  @Test
  void spellsEachAddressOneWay() {
    assertThat(Peer.parse(" HTTP://Gpu-1.Example/"))
        .isEqualTo(Peer.parse("http://gpu-1.example:80"));
    assertThat(Peer.parse("http://fd00::a:1:8080"))
        .isEqualTo(Peer.parse("http://[fd00:0::a:1]:8080"))
        .hasToString("http://[fd00:0:0:0:0:0:a:1]:8080");
    assertThatThrownBy(() -> Peer.parse("gpu-1:8080")).hasMessageContaining("http://HOST:PORT");
  }
}
