package io.clserve.server.sweeps;

import static io.clserve.server.sweeps.Sweeping.FOUR;
import static io.clserve.server.sweeps.Sweeping.TWICE;
import static io.clserve.server.sweeps.Sweeping.outcomes;
import static io.clserve.server.sweeps.Sweeping.row;
import static io.clserve.server.sweeps.Sweeping.sweep;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Server;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Sweeps and checks on servers that are set up differently. */
class OtherServersTest {
  @Test
  void comparesDevicesAndSpreadsVariantsOverIdenticalOnes() {
    try (Server server =
        Server.launch(Map.of("POCL_DEVICES", "basic pthread pthread")).awaitReady()) {
      Client client = server.client();
      String id =
          client.post("/v1/buffers?device=cpu-1", "{'dtype': 'int32', 'data': [1, 2]}").id();
      String execution = "'global': 2, 'args': [{'buffer': '%s'}]".formatted(id);

      JsonNode both =
          sweep(
                  client,
                  TWICE,
                  execution,
                  "'vary': {'device': ['cpu-0', {'index': 1}]}, 'expect': {'v': [2, 4]}")
              .ok();

      assertThat(outcomes(both)).containsExactly("ok", "ok");
      assertThat(row(both, 0).get("device").asString()).isEqualTo("cpu-0");
      assertThat(row(both, 1).at("/variant/device").asString()).isEqualTo("cpu-1");
      assertThat(sweep(client, TWICE, execution, "").ok().at("/best/device").asString())
          .isEqualTo("cpu-1");

      String many = "'runs': 3, 'variants': " + Collections.nCopies(40, "{'local': 1}");
      assertThat(devices(sweep(client, TWICE, execution, many).ok()))
          .containsOnly("cpu-1", "cpu-2");
      assertThat(devices(sweep(client, TWICE, FOUR + ", 'device': 'cpu-2'", many).ok()))
          .containsOnly("cpu-2");
      Server.awaitNothingReserved(client);
    }
  }

  private static List<String> devices(JsonNode report) {
    assertThat(outcomes(report)).hasSize(40).containsOnly("ok");
    return report.get("results").valueStream().map(row -> row.get("device").asString()).toList();
  }

  @Test
  void saysWhichSettingEndsASweepOrPreventsACheck() {
    try (Server server =
        Server.start(
            "clserve.limits.default-timeout=1s",
            "clserve.limits.max-timeout=1s",
            "clserve.oclgrind=missing.so")) {
      Client client = server.client();

      JsonNode report =
          sweep(
                  client,
                  TWICE,
                  FOUR,
                  "'runs': 10000, 'variants': [{'defines': {'WORK': 2000000}}, {}]")
              .ok();

      assertThat(outcomes(report)).containsExactly("kernel-timeout", "kernel-timeout");
      assertThat(row(report, 1).at("/error/detail").asString())
          .contains("clserve.limits.max-timeout");
      client
          .run(TWICE, FOUR + ", 'check': true")
          .problem(422, "check-unavailable", "clserve.oclgrind");
    }
  }

  /** With one thread, each launch meets the local memory of the last. */
  @Test
  void aVariantWithoutItsBarrierCannotLiveOnWhatAnotherLeftInLocalMemory() {
    String source =
        """
        kernel void reverse(global const int* x, global int* y) {
          volatile local int t[4];
          int i = get_local_id(0);
          t[i] = x[i];
        #if BARRIER
          barrier(CLK_LOCAL_MEM_FENCE);
        #endif
          y[i] = t[3 - i];
        }
        """;
    try (Server server = Server.launch(Map.of("POCL_MAX_PTHREAD_COUNT", "1")).awaitReady()) {
      JsonNode report =
          sweep(
                  server.client(),
                  source,
                  "'global': 4, 'local': 4, 'args': [[1, 2, 3, 4], {'length': 4}]",
                  "'vary': {'defines': {'BARRIER': [1, 0]}}, 'expect': {'y': [4, 3, 2, 1]}")
              .ok();

      assertThat(outcomes(report)).containsExactly("ok", "wrong");
    }
  }
}
