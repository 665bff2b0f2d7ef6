package io.clserve.sweeps;

import static io.clserve.sweeps.Sweeping.FOUR;
import static io.clserve.sweeps.Sweeping.TWICE;
import static io.clserve.sweeps.Sweeping.outcomes;
import static io.clserve.sweeps.Sweeping.row;
import static io.clserve.sweeps.Sweeping.sweep;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Server;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Sweeps and checks on servers that are set up differently. */
class OtherServersTest {
  @Test
  void comparesDevicesWithDataThatLiesOnOne() {
    try (Server server = Server.launch(Map.of("POCL_DEVICES", "pthread basic")).awaitReady()) {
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
    }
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
