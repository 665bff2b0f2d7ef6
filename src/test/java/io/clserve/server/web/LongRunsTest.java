package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A long pipeline stops cleanly, lets others in, and loses little when it must be killed. */
class LongRunsTest {
  private static final String SOURCE =
      """
      kernel void add(global int* v, int n) { v[get_global_id(0)] += n; }
      kernel void next(global const int* from, global int* to) { to[0] = from[0] + 1; }
      kernel void say(global int* v) { if (v[0]++ < 2) printf("%d;", v[0]); }
      kernel void spin(volatile global int* v) { while (v[0] == 0) {} }
      kernel void crash(global int* v) { v[1L << 30] = 1; }
      """;
  private static final String FOR_LONG = "'repeat': 1000000000000, 'timeoutMs': 600000, ";

  private final Client client = Server.shared().client();
  private final List<String> created = new ArrayList<>();

  @AfterEach
  void leavesNothing() {
    created.forEach(client::delete);
    Server.awaitNothingReserved(client);
  }

  private String buffer() {
    String id = client.post("/v1/buffers", "{'dtype': 'int32', 'data': [0]}").id();
    created.add("/v1/buffers/" + id);
    return id;
  }

  /** One whose value only the device has. */
  private String written(int value) {
    String id = buffer();
    client.run(SOURCE, add(id, value)).ok();
    return id;
  }

  private static String add(String buffer, int amount) {
    return launch("add", buffer, ", " + amount);
  }

  private static String overrun(String buffer) {
    return add(buffer, 1).replace("'global': 1", "'global': 2");
  }

  private static String launch(String kernel, String buffer, String rest) {
    return "'kernel': '%s', 'global': 1, 'args': [{'buffer': '%s'}%s]"
        .formatted(kernel, buffer, rest);
  }

  private Answer read(String buffer) {
    return client.get("/v1/buffers/" + buffer + "/data");
  }

  private long value(String buffer) {
    return Samples.ints(read(buffer).expect(200).bytes())[0];
  }

  private String submit(String fields) {
    String job = "/v1/jobs/" + client.async().run(SOURCE, fields).id();
    created.addFirst(job);
    return job;
  }

  /** Submits a job, and waits until it is under way. */
  private String start(String fields) {
    String job = submit(fields);
    await().atMost(Server.PATIENCE).until(() -> done(job) > 2);
    return job;
  }

  private long done(String job) {
    return client.get(job).ok().at("/progress/done").asLong();
  }

  private JsonNode end(String job) {
    return client.get(job + "?waitMs=100000").ok();
  }

  private JsonNode stop(String job) {
    client.post(job + "/stop", "").ok();
    assertThat(end(job).get("state").asString()).isEqualTo("succeeded");
    JsonNode result = client.get(job + "/result").ok();
    assertThat(result.get("stopped").asBoolean()).isTrue();
    return result;
  }

  @Test
  void aStoppedLoopEndsBetweenRoundsAndNamesTheStepsThatDidNotRun() {
    String v = buffer();
    String job =
        start(
            "'timeoutMs': 600000, 'steps': [{'for': 't', 'to': 1000000000000, 'steps': [{%s}, {'for': 'i', 'to': 2, 'steps': [{%s}]}]}, {%s}]"
                .formatted(add(v, 1), add(v, 3), add(v, -1)));

    JsonNode result = stop(job);

    long rounds = result.get("rounds").asLong();
    assertThat(value(v)).isEqualTo(7 * rounds);
    assertThat(done(job)).isEqualTo(3 * rounds);
    assertThat(result.get("warnings").toString()).contains("stopped before step 1");
  }

  @Test
  void aStopAmongSeveralLoopsSaysWhoseRoundsItCounts() {
    String v = buffer();
    String job =
        start(
            "'timeoutMs': 600000, 'steps': [{'for': 'i', 'to': 2, 'steps': [{%s}]}, {'for': 't', 'to': 1000000000000, 'steps': [{%s}]}]"
                .formatted(add(v, -1), add(v, 1)));

    JsonNode result = stop(job);

    long rounds = result.get("rounds").asLong();
    assertThat(value(v)).isEqualTo(rounds - 2);
    assertThat(result.get("warnings").toString())
        .contains("in step 1, after " + rounds + " rounds");
  }

  @Test
  void aStopShowsInTheFormatsThatHaveNoFieldForIt() {
    client
        .publish(
            "stops",
            SOURCE,
            "'kernel': 'add', 'global': 1, 'args': {'v': [0], 'n': 1}, 'repeat': 1000000000000,"
                + " 'timeoutMs': 50, 'onTimeout': 'stop'",
            "'description': ''")
        .expect(201);
    created.add("/v1/functions/stops");

    Answer raw = client.accept("application/octet-stream").post("/v1/functions/stops", "{}");
    JsonNode inferred = client.post("/v2/models/stops/infer", "{'inputs': []}").ok();

    assertThat(raw.header("Clserve-Stopped")).isEqualTo("true");
    assertThat(raw.header("Clserve-Rounds")).isEqualTo("" + Samples.ints(raw.bytes())[0]);
    assertThat(inferred.at("/parameters/stopped").asBoolean()).isTrue();
    assertThat(inferred.at("/parameters/rounds")).isEqualTo(inferred.at("/outputs/0/data/0"));
  }

  @Test
  void aStopLeavesSwappedBuffersUnderTheirNames() {
    String a = buffer();
    String pipeline =
        """
        'buffers': {'a': {'buffer': '%s'}, 'b': [0], 'c': [0]}, 'outputs': [], 'steps': [
          {'kernel': 'next', 'global': 1, 'args': [{'buffer': 'a'}, {'buffer': 'b'}]},
          {'swap': ['a', 'b']}, {'swap': ['b', 'c']}]\
        """
            .formatted(a);
    long rounds = 0;
    for (int part = 0; part < 4; part++) {
      rounds += stop(start(FOR_LONG + pipeline)).get("rounds").asLong();
      assertThat(value(a)).isEqualTo(rounds);
    }
  }

  @Test
  void aJobThatIsStoppedBeforeItBeginsRunsNothing() {
    String v = buffer();
    String first = start(FOR_LONG + add(v, 1));
    String second = submit(add(v, -1));
    client.post(second + "/stop", "").ok();

    long rounds = stop(first).get("rounds").asLong();
    JsonNode result = stop(second);

    assertThat(result.get("rounds").asLong()).isZero();
    assertThat(result.get("warnings").toString()).contains("before its first step");
    assertThat(value(v)).isEqualTo(rounds);
  }

  @Test
  void aTimeOutCanStopInsteadOfFailing() {
    String fields = "'kernel': 'add', 'global': 1, 'args': [[0], 1]";
    Form form =
        new Form()
            .field(
                "request",
                Client.request(SOURCE, fields + ", 'repeat': 1000000000000, 'timeoutMs': 50"))
            .field("onTimeout", "stop");
    assertThat(client.run(SOURCE, fields + ", 'onTimeout': 'stop'").ok().has("stopped")).isFalse();

    Answer stopped = client.run(form);

    assertThat(stopped.ok().get("stopped").asBoolean()).isTrue();
    assertThat(stopped.data("v")).isEqualTo("[" + stopped.ok().get("rounds") + "]");
    client.run(SOURCE, fields + ", 'onTimeout': 'stpo'").problem(400, "invalid-request", "stop");
  }

  @Test
  void aCancelOrATimeOutLeavesWholeRoundsInTheBuffers() {
    String v = buffer();
    String job = start(FOR_LONG + add(v, 1));
    assertThat(client.get(job).ok().at("/progress/total").asLong()).isEqualTo(1_000_000_000_000L);

    client.delete(job).expect(204);
    assertThat(end(job).get("state").asString()).isEqualTo("cancelled");
    assertThat(value(v)).isEqualTo(done(job));

    JsonNode late =
        client
            .run(SOURCE, "'repeat': 1000000000000, 'timeoutMs': 1000, " + add(v, 1))
            .problem(422, "kernel-timeout", "whole rounds");
    assertThat(value(v)).isEqualTo(done(job) + late.get("rounds").asLong());
  }

  @Test
  void aCancelledRunThatWrotePastItsBufferLosesIt() {
    String v = buffer();
    String job = start(FOR_LONG + overrun(v));

    client.delete(job).expect(204);

    read(v).problem(410, "buffer-lost", "cancelled");
  }

  @Test
  void othersAreServedBetweenLaunchesAndEachRunKeepsItsOwnTextAndArguments() {
    String one = buffer();
    String two = buffer();
    String first = start(FOR_LONG + launch("say", one, ""));
    String second = start(FOR_LONG + add(two, 2));

    String other = buffer();
    client.put("/v1/buffers/" + other + "/data", Samples.ints(-5)).expect(204);
    assertThat(client.run(SOURCE, launch("say", other, "")).ok().get("stdout").asString())
        .isEqualTo("-4;");
    assertThat(client.run(SOURCE, add(other, 10)).ok().get("stdout").asString()).isEmpty();
    assertThat(value(other)).isEqualTo(6);
    client.delete("/v1/buffers/" + other).expect(204);

    JsonNode said = stop(first);
    assertThat(said.get("stdout").asString()).isEqualTo("1;2;");
    assertThat(value(one)).isEqualTo(said.get("rounds").asLong());
    long rounds = stop(second).get("rounds").asLong();
    assertThat(value(two)).isEqualTo(2 * rounds);
  }

  @Test
  void aCrashBetweenTheLaunchesOfAPipelineIsChargedToItsOwnRequest() {
    String v = buffer();
    String job = start(FOR_LONG + add(v, 1));

    client.run(SOURCE, launch("crash", buffer(), "")).problem(422, "kernel-crashed");

    assertThat(end(job).at("/error/code").asString()).isEqualTo("buffer-lost");
    read(v).problem(410, "buffer-lost", "crashed");
  }

  @Test
  void aKillInAPauseEndsThePipelineButKeepsItsSteps() {
    String v = buffer();
    String job = start(FOR_LONG + add(v, 1));

    client
        .run(SOURCE, "'timeoutMs': 100, " + launch("spin", buffer(), ""))
        .problem(422, "kernel-timeout");

    end(job);
    client.get(job + "/result").problem(410, "buffer-lost", "first " + done(job) + " steps");
    assertThat(value(v)).isEqualTo(done(job));
  }

  @Test
  void aKillLosesOnlyWhatTheLaunchCouldWrite() {
    String unrelated = written(42);
    String spun = buffer();

    client
        .run(SOURCE, "'timeoutMs': 100, 'onTimeout': 'stop', " + launch("spin", spun, ""))
        .problem(422, "kernel-timeout");

    assertThat(value(unrelated)).isEqualTo(42);
    read(spun).problem(410, "buffer-lost");
  }

  @Test
  void nothingIsSavedFromARunThatHasLeftItsBuffer() {
    String unrelated = written(42);
    String job =
        submit(
            "'timeoutMs': 600000, 'steps': [{%s}, {%s}]"
                .formatted(overrun(buffer()), launch("spin", buffer(), "")));
    await().atMost(Server.PATIENCE).until(() -> done(job) == 1);

    client.delete(job).expect(204);

    end(job);
    read(unrelated).problem(410, "buffer-lost", "cancel");
  }
}
