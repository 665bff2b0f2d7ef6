package io.clserve.server.web;

import static io.clserve.testing.Server.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The default limits, against a heap of 256 MiB. */
class HeapTest {
  private static final int MIB = 1 << 20;
  private static final String ONE = "'global': 1, 'args': [[1], 2]";
  private static final String PADDED_STRUCT =
      "typedef struct { char a; char pad[1000000]; } S; kernel void k(global int* v, S s) { *v +="
          + " s.a; }";

  private final Server server = Server.shared();
  private final Client client = server.client();

  @AfterEach
  void theHeapNeverRanOut() {
    assertThat(server.log()).doesNotContain("OutOfMemoryError");
    Kernels.assertWorks(client);
    Server.awaitNothingReserved(client);
  }

  private static String padded(int chars, Object mark) {
    return Kernels.ADD + " // " + mark + "x".repeat(chars);
  }

  private Answer safetensors(String header) {
    byte[] text = header.getBytes(UTF_8);
    return client
        .accept("application/json")
        .post(
            "/v1/executions",
            "application/x-safetensors",
            ByteBuffer.allocate(Long.BYTES + text.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(text.length)
                .put(text)
                .array());
  }

  /** All at once. A client that is told to try again does. */
  private static List<Answer> together(int count, IntFunction<Answer> call) {
    return IntStream.range(0, count)
        .mapToObj(
            index ->
                CompletableFuture.supplyAsync(
                    () ->
                        await()
                            .atMost(PATIENCE.multipliedBy(2))
                            .until(() -> call.apply(index), answer -> answer.status() != 429),
                    Thread::startVirtualThread))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }

  /** Each takes a megabyte of the heap. */
  private static String stepsWithStructs(int count, String buffer) {
    String step = "{'global': 1, 'args': [{'buffer': '%s'}, {'a': 1}]}".formatted(buffer);
    return "'steps': [%s]".formatted(String.join(", ", Collections.nCopies(count, step)));
  }

  @Test
  void smallRequestsWithLargePlansLeaveNothingBehind() {
    String id = client.post("/v1/buffers", "{'bytes': 4}").id();
    for (int label = 0; label < 60; label++) {
      client.run(PADDED_STRUCT, "'label': '%d', %s".formatted(label, stepsWithStructs(5, id))).ok();
    }
    client.delete("/v1/buffers/" + id).expect(204);
  }

  @Test
  void structsThatTheHeapCannotHoldAreRefused() {
    String execution = "'buffers': {'v': [0]}, " + stepsWithStructs(400, "v");

    client
        .run(PADDED_STRUCT, execution)
        .problem(413, "too-large", "structs by value", "text-memory");
    client
        .publish("too-padded", PADDED_STRUCT, execution, "'inputs': {}")
        .problem(413, "too-large", "structs by value", "text-memory");
  }

  @Test
  void manyRequestsWithLargeStructsAtOnceAllRun() {
    String execution = "'buffers': {'v': [0]}, " + stepsWithStructs(5, "v");

    assertThat(together(40, _ -> client.run(PADDED_STRUCT, execution)))
        .allSatisfy(answer -> assertThat(answer.data("v")).isEqualTo("[5]"));
  }

  @Test
  void callsWithLargeStructsLeaveNothingBehind() {
    client
        .publish("padded", PADDED_STRUCT, stepsWithStructs(5, "v"), "'inputs': {'v': {}}")
        .expect(201);
    for (int length = 1; length <= 60; length++) {
      String args = "'args': {'v': %s}".formatted(Collections.nCopies(length, 0));
      assertThat(client.call("padded", args).data("v")).startsWith("[5");
    }
    client.delete("/v1/functions/padded").expect(204);
  }

  @Test
  void manySourcesNearTheLimitAtOnceAllRun() {
    byte[] plain = Client.request(padded(15 * MIB, "plain"), ONE).getBytes(UTF_8);
    // One such character doubles the size of a string.
    byte[] wide = Client.request(padded(10 * MIB, "€"), ONE).getBytes(UTF_8);
    byte[] form =
        new Form()
            .field("source", padded(15 * MIB, "form"))
            .field("global", "1")
            .field("args", "[[1], 2]")
            .bytes();

    List<Answer> answers =
        together(
            24,
            index ->
                index % 3 == 0
                    ? client.post("/v1/executions", Form.TYPE, form)
                    : client.post(
                        "/v1/executions", "application/json", index % 3 == 1 ? plain : wide));

    assertThat(answers).allSatisfy(answer -> assertThat(answer.data("v")).isEqualTo("[3]"));
  }

  @Test
  void aProgramNearTheLimitIsStoredAndReadByManyAtOnce() {
    String path =
        "/v1/programs/"
            + client
                .post("/v1/programs", "text/plain", padded(15 * MIB, "stored").getBytes(UTF_8))
                .id();

    together(8, _ -> client.get(path)).forEach(Answer::ok);

    client.delete(path).expect(204);
  }

  @Test
  void dataTakesNoHeapHoweverItIsWritten() {
    int count = 30_000;
    String fields =
        "'global': 1, 'outputs': [], 'args': [["
            + String.join(",", Collections.nCopies(count, "'1" + " ".repeat(990) + "'"))
            + "], 2]";

    together(4, _ -> client.run(Kernels.ADD, fields)).forEach(Answer::ok);
  }

  @Test
  void textThatNoOtherLimitCatchesIsRefused() {
    String step = Client.request(padded(12 * MIB, ""), ONE);
    client
        .post(
            "/v1/executions", "{'steps': [" + String.join(",", Collections.nCopies(5, step)) + "]}")
        .problem(413, "too-large", "text-memory");
    safetensors("{\"__metadata__\": {\"request\": \"" + " ".repeat(60 * MIB) + "\"}}")
        .problem(413, "too-large", "text-memory");
    String names =
        IntStream.range(0, 4_000_000).mapToObj(n -> "\"" + n + "\":0").collect(joining(","));
    safetensors("{\"__metadata__\": {\"other\": {" + names + "}}}")
        .problem(413, "too-large", "members");
  }

  @Test
  void inputPastADefaultLimitIsRefusedWithItsSetting() {
    together(8, _ -> client.run(padded(17 * MIB, ""), ONE))
        .forEach(answer -> answer.problem(413, "too-large", "clserve.limits.source-size"));
    client
        .post("/v1/executions", "application/json", new byte[64 * MIB + 1])
        .problem(413, "too-large", "clserve.limits.json-size");
    String step = "{'global': 1, 'args': [{'buffer': 'v'}, 1]}";
    client
        .run(Kernels.ADD, "'steps': [" + String.join(",", Collections.nCopies(16_385, step)) + "]")
        .problem(413, "too-large", "16384", "clserve.limits.steps");
    String headers =
        IntStream.range(0, 1025).mapToObj(n -> "'" + n + ".h': ''").collect(joining(","));
    client
        .run(Kernels.ADD, ONE + ", 'headers': {" + headers + "}")
        .problem(413, "too-large", "clserve.limits.headers");
    client
        .run(Kernels.ADD, ONE + ", 'timeoutMs': 3600001")
        .problem(413, "too-large", "clserve.limits.max-timeout");
    String buffers =
        IntStream.range(0, 1025).mapToObj(n -> "'b" + n + "': {'bytes': 4}").collect(joining(","));
    client
        .run(Kernels.ADD, ONE + ", 'buffers': {" + buffers + "}")
        .problem(413, "too-large", "clserve.limits.buffers");
  }
}
