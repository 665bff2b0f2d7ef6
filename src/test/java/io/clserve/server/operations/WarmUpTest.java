package io.clserve.server.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import org.junit.jupiter.api.Test;

class WarmUpTest {
  @Test
  void callsTheServerUnseenAndPausesForOtherCallers() {
    try (var server =
        Server.start(
            "clserve.warm-up=1h", "logging.level.io.clserve.server.operations.WarmUp=debug")) {
      Client client = server.client();
      await().atMost(Server.PATIENCE).until(() -> server.log().contains("DEBUG"));
      assertThat(server.log()).contains("The warm-up has made");

      assertThat(client.get("/actuator/prometheus").text().lines())
          .noneMatch(line -> line.contains("warm-up"))
          .filteredOn(
              line ->
                  line.matches(
                      "clserve_(execution|transfer|program_cache|request_failures|device_busy).*"))
          .hasSizeGreaterThan(100)
          .allMatch(line -> line.matches(".* 0(\\.0)?"));
      assertThat(client.get("/actuator/pool").ok().get("workers").findValuesAsString("state"))
          .containsOnly("spare");
      assertThat(server.dataDir().resolve("cache").toFile().list()).isNullOrEmpty();

      client
          .async()
          .run(Kernels.ENDLESS, "'global': 1, 'args': {'v': [0]}, 'timeoutMs': 600000")
          .id();
      server.awaitThreadIn("sleep", "WarmUp.awaitQuiet");
      assertThat(server.log()).doesNotContain("ended early", "Request failed", "WARN");
    }
  }
}
