package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Server;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Swaps and copies between buffers that differ. */
class SwapsTest {
  private static final String SOURCE =
      """
      typedef struct { int id; float mass; } Body;
      typedef struct { float mass; int id; } Other;
      kernel void add(global int* v) { v[get_global_id(0)]++; }
      kernel void bodies(global Body* v) { v->id++; }
      kernel void others(global Other* v) { v->id++; }
      kernel void look(constant int* v) {}
      """;
  private static final String SWAP = "{'swap': ['a', 'b']}";

  private final Client client = Server.shared().client();

  private static String on(String kernel, String buffer) {
    return "{'kernel': '%s', 'global': 1, 'args': [{'buffer': '%s'}]}".formatted(kernel, buffer);
  }

  private static String fields(String buffers, String... steps) {
    return "'buffers': {%s}, 'steps': [%s]".formatted(buffers, String.join(", ", steps));
  }

  @ParameterizedTest
  @CsvSource({"add, int32", "others, Other"})
  void structsAreNeverReadAsAnotherType(String kernel, String type) {
    for (String step : List.of(SWAP, "{'copy': 'a', 'to': 'b'}")) {
      client
          .run(
              SOURCE,
              fields(
                  "'a': [{'id': 1, 'mass': 2}], 'b': {'bytes': 8}",
                  on("bodies", "a"),
                  on(kernel, "b"),
                  step))
          .badArgument("b", "holds " + type, "'a' holds Body");
    }
  }

  @Test
  void structsOfOneTypeAreCopiedAndSwapped() {
    Answer answer =
        client.run(
            SOURCE,
            fields(
                "'a': [{'id': 1, 'mass': 0}], 'b': {'length': 1}",
                on("bodies", "a"),
                "{'copy': 'a', 'to': 'b'}",
                SWAP,
                on("bodies", "a")));

    assertThat(answer.data("a")).isEqualTo("[3,0,0,0,0,0,0,0]");
    assertThat(answer.data("b")).isEqualTo("[2,0,0,0,0,0,0,0]");
  }

  @Test
  void aCheckFollowsAnEmptyBufferThroughASwap() {
    Answer answer =
        client.run(
            SOURCE,
            fields("'a': [], 'b': [5]", SWAP, on("add", "a"))
                + ", 'check': true, 'timeoutMs': 120000");

    assertThat(answer.data("a")).isEqualTo("[6]");
    assertThat(answer.ok().get("findings")).isEmpty();
  }

  @Test
  void structsThatCameAsNumbersAreSwappedWithZerosOfTheirType() {
    String pairs = "typedef struct { float x, y; } Pair; kernel void k(global Pair* v) { v->y++; }";
    String buffers = "'a': {'data': [[1, 2]], 'dtype': 'float32'}, 'b': {'length': 1}";

    assertThat(client.run(pairs, fields(buffers, on("k", "a"), SWAP)).numbers("b"))
        .containsExactly(1, 3);
  }

  @Test
  void anOverrunNamesTheBufferAsItBegan() {
    Answer answer =
        client.run(SOURCE, fields("'a': [1, 2], 'b': [5]", SWAP, on("add", "a").replace("1", "2")));

    assertThat(answer.warnings().toString())
        .contains("past the end of the buffer that began as 'b'");
  }

  @Test
  void aSwapCannotBringTooMuchIntoConstantMemory() {
    String device =
        client.run(SOURCE, fields("'a': [0]", on("look", "a"))).ok().get("device").asString();
    long most =
        client
            .get("/v1/devices/" + device)
            .ok()
            .at("/properties/max_constant_buffer_size")
            .asLong();

    client
        .run(
            SOURCE,
            fields("'a': [0], 'b': {'bytes': %d}".formatted(most + 4), SWAP, on("look", "a")))
        .badArgument("v", "has %d bytes".formatted(most + 4), "global const");
  }

  /** With one size the view is refused before any step, and with two when it is reached. */
  @ParameterizedTest
  @CsvSource({"2, 1", "3, 0"})
  void aRefusedViewLosesNoResidentBufferThatWasNotYetWritten(int length, int firstGlobal) {
    String id = client.post("/v1/buffers", "{'data': [1, 2], 'dtype': 'int32'}").id();
    String buffers = "'a': {'buffer': '%s'}, 'b': {'length': %d}".formatted(id, length);
    String view = "{'kernel': 'add', 'global': 1, 'args': [{'buffer': 'a', 'offset': 1}]}";

    client
        .run(SOURCE, fields(buffers, on("add", "a").replace("1", "" + firstGlobal), SWAP, view))
        .badArgument("v", "alignment");

    assertThat(
            client.accept("application/json").get("/v1/buffers/" + id + "/data").ok().get("data"))
        .hasToString("[1,2]");
    client.delete("/v1/buffers/" + id).expect(204);
  }

  @Test
  void aSweepCannotExpectValuesOfANameWhoseSizeChanges() {
    String execution =
        Client.request(SOURCE, fields("'a': [1], 'b': [1, 2]", on("add", "a"), SWAP));

    client
        .post("/v1/sweeps", "{'execution': %s, 'expect': {'b': [2]}}".formatted(execution))
        .badArgument("b", "swapped with a buffer of another size", "Copy the result");
  }
}
