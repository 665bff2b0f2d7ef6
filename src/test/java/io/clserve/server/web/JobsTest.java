package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
  void aListingTellsJobsApartByKindLabelAndTimes() {
    String one = "'global': 1, 'args': [[1], 1]";
    client.publish("labelled", Kernels.ADD, one, "'description': ''").expect(201);
    Client async = client.async();
    Map<String, Answer> byKind =
        Map.of(
            "execution", async.run(Kernels.ADD, one + ", 'label': 'my <execution> é'"),
            "pipeline",
                async.run(
                    new Form()
                        .field("source", Kernels.ADD)
                        .field("label", "my <pipeline> é")
                        .field("request", "{\"global\": 1, \"args\": [[1], 1], \"repeat\": 2}")),
            "sweep",
                async.post(
                    "/v1/sweeps",
                    "{'label': 'my <sweep> é', 'runs': 1, 'execution': "
                        + Client.request(Kernels.ADD, one)
                        + "}"),
            "call", async.post("/v1/functions/labelled", new Form().field("label", "my <call> é")));

    byKind.forEach(
        (kind, accepted) -> {
          JsonNode job = end(accepted.id());
          assertThat(job.get("kind").asString()).isEqualTo(kind);
          assertThat(job.get("label").asString()).isEqualTo("my <" + kind + "> é");
          assertThat(
                  Stream.of("createdAt", "startedAt", "endedAt")
                      .map(time -> Instant.parse(job.get(time).asString())))
              .isSorted();
          assertThat(client.get("/v1/jobs").ok().get("jobs")).contains(job);
          client.delete("/v1/jobs/" + accepted.id()).expect(204);
        });
    client
        .run(Kernels.ADD, one + ", 'label': '" + "x".repeat(1025) + "'")
        .problem(413, "too-large", "label");
    client.delete("/v1/functions/labelled").expect(204);
  }

  @Test
  void stoppingAJobThatHasEndedChangesNothing() {
    String id = client.async().run(Kernels.ADD, "'global': 1, 'args': [[1], 1]").id();
    JsonNode ended = end(id);

    assertThat(client.post("/v1/jobs/" + id + "/stop", "").ok()).isEqualTo(ended);
    client.post("/v1/jobs/none/stop", "").problem(404, "job-not-found");
  }

  @Test
  void repeatsWithOneKeyMakeOneJobWhateverTheirBoundary() {
    Client keyed = client.async().with("Idempotency-Key", "one job");
    byte[] form =
        new Form()
            .field("source", Kernels.ADD)
            .field("global", "1")
            .field("arg.v", "[1]")
            .field("arg.n", "2")
            .bytes();

    List<Answer> answers =
        IntStream.range(0, 8)
            .mapToObj(
                n ->
                    CompletableFuture.supplyAsync(
                        () ->
                            keyed.post(
                                "/v1/executions",
                                Form.TYPE.replace("5f1c", "5f1" + n),
                                new String(form, UTF_8).replace("5f1c", "5f1" + n).getBytes(UTF_8)),
                        Thread::startVirtualThread))
            .toList()
            .stream()
            .map(CompletableFuture::join)
            .toList();

    String id = answers.getFirst().id();
    assertThat(answers).allMatch(answer -> answer.id().equals(id));
    assertThat(answers)
        .filteredOn(answer -> answer.header("Idempotent-Replayed").isEmpty())
        .hasSize(1);
    byte[] renamed = new String(form, UTF_8).replace("arg.n", "arg.m").getBytes(UTF_8);
    keyed.post("/v1/executions", Form.TYPE, renamed).problem(422, "idempotency-key-reused", id);
    keyed.post("/v1/sweeps", Form.TYPE, form).problem(422, "idempotency-key-reused");
    end(id);
    client.delete("/v1/jobs/" + id).expect(204);
    assertThat(keyed.post("/v1/executions", Form.TYPE, form).id()).isNotEqualTo(id);
  }

  @Test
  void aRefusedRequestLeavesItsKeyFree() {
    Client keyed = client.async().with("Idempotency-Key", "refused first");

    keyed.run(Kernels.ADD, "'globl': 1").problem(400, "invalid-request");

    keyed.run(Kernels.ADD, "'global': 1, 'args': [[1], 1]").expect(202);
    keyed
        .with("Idempotency-Key", "k".repeat(256))
        .run(Kernels.ADD, "'global': 1")
        .problem(400, "invalid-request", "255");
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
}
