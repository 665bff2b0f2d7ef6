package io.clserve.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class JobsTest {
  private final Client client = Server.shared().client();

  private JsonNode state(String id) {
    return client.get("/v1/jobs/" + id).ok();
  }

  private JsonNode end(String id) {
    return client.get("/v1/jobs/" + id + "?waitMs=100000").ok();
  }

  @Test
  void givesWhatTheDirectCallWouldInAnyFormat() {
    Answer accepted =
        client
            .async()
            .run(Kernels.ADD, "'global': 2, 'args': [[1, 2], 1], 'repeat': 3")
            .expect(202);
    String id = accepted.id();

    assertThat(accepted.header("Location")).isEqualTo("/v1/jobs/" + id);
    assertThat(end(id).toString())
        .contains("\"state\":\"succeeded\",\"progress\":{\"done\":3,\"total\":3},\"error\":null");
    assertThat(client.get("/v1/jobs/" + id + "/result").data("v")).isEqualTo("[4,5]");
    assertThat(
            Samples.ints(
                Samples.npyData(
                    client.accept("application/x-npy").get("/v1/jobs/" + id + "/result").bytes())))
        .containsExactly(4, 5);
    client.accept("image/png").get("/v1/jobs/" + id + "/result").problem(406, "unsupported-format");
    assertThat(client.get("/v1/jobs").text()).contains(id);

    client.delete("/v1/jobs/" + id).expect(204);
    client.get("/v1/jobs/" + id).problem(404, "job-not-found");
  }

  @Test
  void aFailedJobGivesItsProblem() {
    String id = client.async().run("kernel void k() { oops }", "'global': 1").id();

    assertThat(end(id).at("/error/code").asString()).isEqualTo("build-failed");
    assertThat(state(id).get("state").asString()).isEqualTo("failed");
    client.get("/v1/jobs/" + id + "/result").problem(422, "build-failed", "oops");
  }

  @Test
  void cancellingEndsAnEndlessKernelWhileOtherWorkGoesOn() {
    String id =
        client.async().run(Kernels.ENDLESS, "'global': 1, 'args': [[0]], 'timeoutMs': 600000").id();
    await()
        .atMost(Server.PATIENCE)
        .until(() -> state(id).get("state").asString().equals("running"));
    assertThat(client.get("/v1/jobs/" + id + "?waitMs=1500").ok().get("state").asString())
        .isEqualTo("running");
    client.get("/v1/jobs/" + id + "/result").problem(409, "job-not-finished");
    Kernels.assertWorks(client);

    client.delete("/v1/jobs/" + id).expect(204);

    assertThat(state(id).get("state").asString()).isEqualTo("cancelled");
    client.get("/v1/jobs/" + id + "/result").problem(410, "job-lost", "cancelled");
    await().atMost(Server.PATIENCE).until(() -> Server.workers(client, "busy").isEmpty());
    Server.awaitNothingReserved(client);
  }

  @Test
  void aCancelledPipelineShowsProgressAndLosesWhatItWasWriting() {
    String buffer = client.post("/v1/buffers", "{'bytes': 4}").id();
    String id =
        client
            .async()
            .run(
                Kernels.ADD,
                "'global': 1, 'args': [{'buffer': '"
                    + buffer
                    + "'}, 1], 'repeat': 1000000000, 'timeoutMs': 600000")
            .id();
    await().atMost(Server.PATIENCE).until(() -> state(id).at("/progress/done").asLong() > 0);
    assertThat(state(id).at("/progress/total").asLong()).isEqualTo(1_000_000_000);

    client.delete("/v1/jobs/" + id).expect(204);

    client.get("/v1/buffers/" + buffer + "/data").problem(410, "buffer-lost", "cancelled");
  }
}
