package io.clserve.server.web;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class PipelinesTest {
  private static final String SOURCE =
      Kernels.ADD
          + Kernels.SCALE
          + """
          kernel void countdown(global float* left, global int* total) { left[0] = -(1 - left[0]) * 1; total[0] += 10; }
          kernel void copy(global const int* from, global int* to) { to[get_global_id(0)] = from[get_global_id(0)]; }
          kernel void vectors(global float3* v) {}\
          """;

  private final Client client = Server.shared().client();

  private static String add(String buffer, int n) {
    return "{'kernel': 'add', 'global': 2, 'args': [{'buffer': '%s'}, %d]}".formatted(buffer, n);
  }

  @Test
  void runsStepsOfSeveralProgramsAndReturnsWhatMayBeWritten() {
    String other =
        client
            .post(
                "/v1/programs",
                "{'source': 'kernel void square(global int* v) { v[get_global_id(0)] *="
                    + " v[get_global_id(0)]; }'}")
            .id();

    Answer answer =
        client.run(
            SOURCE,
            """
            'buffers': {'seed': [1, 2], 'u': {'length': 2}, 'f': {'length': 1, 'dtype': 'float64'}},
            'steps': [{'kernel': 'copy', 'global': 2, 'args': [{'buffer': 'seed'}, {'buffer': 'u'}]}, %s,
                      {'program': '%s', 'global': 2, 'args': [{'buffer': 'u'}]}, {'fill': 'f', 'value': 0.5}]\
            """
                .formatted(add("u", 2), other));

    assertThat(answer.ok().get("outputs").propertyNames()).containsExactly("u", "f");
    assertThat(answer.data("u")).isEqualTo("[9,16]");
    assertThat(answer.data("f")).isEqualTo("[0.5]");
    assertThat(answer.ok().at("/timing/steps")).hasSize(4);
  }

  @Test
  void repeatsAndTimesAllRounds() {
    JsonNode answer =
        client
            .run(
                SOURCE,
                "'buffers': {'u': [0, 1]}, 'repeat': 5000, 'steps': [%s, %s]"
                    .formatted(add("u", 1), add("u", 2)))
            .ok();

    assertThat(answer.at("/outputs/u/data").toString()).isEqualTo("[15000,15001]");
    assertThat(answer.get("rounds").asLong()).isEqualTo(5000);
    long steps =
        answer
            .at("/timing/steps")
            .valueStream()
            .mapToLong(step -> step.get("kernelUs").asLong())
            .sum();
    assertThat(steps)
        .isGreaterThan(100)
        .isCloseTo(answer.at("/timing/kernelUs").asLong(), within(2L));
  }

  @Test
  void roundsThatGrowHeavyCountInTheKernelsTime() {
    String source =
        "kernel void grow(volatile global int* v) { if (v[0]++ >= 80) for (int i = 0; i < 3000000;"
            + " i++) v[1]++; }";

    Answer all = client.run(source, "'global': 1, 'args': [[0, 0]], 'repeat': 160");

    assertThat(all.data("v")).isEqualTo("[160,240000000]");
    // Each increment waits for the last, so even at 10 GHz they take 24 ms. Load only adds to that.
    assertThat(all.ok().at("/timing/kernelUs").asLong()).isGreaterThan(24_000);
  }

  @Test
  void takesThousandsOfSteps() {
    String steps = IntStream.range(0, 4096).mapToObj(n -> add("u", n)).collect(joining(","));

    assertThat(client.run(SOURCE, "'buffers': {'u': [0, 1]}, 'steps': [" + steps + "]").data("u"))
        .isEqualTo("[8386560,8386561]");
  }

  @Test
  void whileStopsAtZeroOfEitherSignOrAtRepeat() {
    String request =
        "'buffers': {'left': [3], 'total': [0]}, 'while': 'left', %s 'steps': [{'kernel':"
            + " 'countdown', 'global': 1, 'args': [{'buffer': 'left'}, {'buffer': 'total'}]}]";

    Answer unbounded = client.run(SOURCE, request.formatted(""));

    assertThat(unbounded.data("left")).isEqualTo("[-0.0]");
    assertThat(unbounded.ok().get("rounds").asInt()).isEqualTo(3);
    assertThat(client.run(SOURCE, request.formatted("'repeat': 2,")).data("total"))
        .isEqualTo("[20]");
    assertThat(client.run(SOURCE, request.formatted("'repeat': 0,")).data("total"))
        .isEqualTo("[0]");
  }

  @Test
  void theTimeoutCoversAllRounds() {
    client
        .run(
            SOURCE,
            "'buffers': {'u': [0, 0]}, 'repeat': 1000000000, 'timeoutMs': 300, 'steps': ["
                + add("u", 1)
                + "]")
        .problem(422, "kernel-timeout", "300 ms");
    client
        .run(
            SOURCE,
            "'kernel': 'add', 'global': 0, 'args': [[0], 1], 'repeat': 1000000000000, 'timeoutMs':"
                + " 100")
        .problem(422, "kernel-timeout");
  }

  @Test
  void aTensorIsTheBufferOfItsName() {
    byte[] body =
        Samples.safetensors(
            Client.request(SOURCE, "'steps': [" + add("u", 1) + "]"),
            new Samples.Tensor("u", "I64", List.of(2), Samples.buffer(16).putLong(4).putLong(5)));

    assertThat(
            client
                .accept("application/json")
                .post("/v1/executions", Samples.SAFETENSORS, body)
                .data("u"))
        .isEqualTo("[5,6]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'kernel': 'ad', 'global': 1}                                              | 422 | kernel-not-found  | add
          {'kernel': 'add', 'global': 3, 'local': 2, 'args': [{'buffer': 'u'}, 1]}   | 422 | invalid-work-size | 3
          {'kernel': 'add', 'global': 1, 'args': [{'buffer': 'w'}, 1]}               | 422 | invalid-argument  | Did you mean 'u'
          {'kernel': 'scale', 'global': 1, 'args': [{'buffer': 'u'}, 1]}             | 422 | invalid-argument  | holds int32
          {'fill': 'u', 'value': 1.5}                                                | 422 | invalid-argument  | 1.5
          {'fill': 'u'}                                                              | 400 | invalid-request   | value
          {'kernel': 'add', 'globl': 1}                                              | 400 | invalid-request   | global
          {'program': 'none', 'global': 1}                                           | 404 | program-not-found | none
          """)
  void anErrorNamesItsStepBeforeAnyStepRuns(String step, int status, String code, String words) {
    String request =
        "'buffers': {'u': [0, 0]}, 'steps': [{'kernel': 'spin', 'global': 1, 'args': [{'buffer':"
            + " 'u'}]}, "
            + step
            + "]";

    assertThat(
            client
                .run(SOURCE + Kernels.ENDLESS, request)
                .problem(status, code, "Step 1", words)
                .get("step")
                .asInt())
        .isEqualTo(1);
  }

  @Test
  void paddedAndPackedVectorsAreNeverConfused() {
    String request = "'buffers': {'f': {'length': 12}}, 'steps': [%s, %s]";
    String packed = "{'kernel': 'scale', 'global': 1, 'args': [{'buffer': 'f'}, 1]}";
    String padded = "{'kernel': 'vectors', 'global': 1, 'args': [{'buffer': 'f'}]}";

    client.run(SOURCE, request.formatted(packed, padded)).badArgument("v", "four slots");
    client.run(SOURCE, request.formatted(padded, packed)).badArgument("v", "padding");
  }

  @Test
  void bytesAreFilledAsTheTypeThatAKernelOrAReferenceGivesThem() {
    String source = "kernel void k(global void* any, global float* v) {}";
    String steps =
        "'steps': [{'global': 1, 'args': [{'buffer': 'b'}, {'buffer': 'b'}]}, {'fill': 'b',"
            + " 'value': 1}]";
    String id = client.post("/v1/buffers", "{'bytes': 4}").id();

    assertThat(client.run(source, "'buffers': {'b': {'bytes': 4}}, " + steps).data("b"))
        .isEqualTo("[0,0,128,63]");
    assertThat(
            client
                .run(
                    source,
                    "'buffers': {'b': {'buffer': '%s', 'dtype': 'int16'}}, 'steps': [{'fill': 'b', 'value': 258}], 'outputs': ['b']"
                        .formatted(id))
                .data("b"))
        .isEqualTo("[2,1,2,1]");
    client.delete("/v1/buffers/" + id).expect(204);
  }

  @Test
  void aConditionOnStructsNeedsAType() {
    String source =
        "typedef struct { int left, done; } State; kernel void k(global State* s) { s->left--;"
            + " s->done++; }";
    String fields =
        "'buffers': {'s': %s}, 'repeat': 1000, 'while': 's', 'steps': [{'global': 1, 'args':"
            + " [{'buffer': 's'}]}]";

    client
        .run(source, fields.formatted("{'base64': 'LAEAAAAAAAA='}"))
        .badArgument("s", "'while'", "'dtype'");
    assertThat(
            client
                .run(source, fields.formatted("{'base64': 'LAEAAAAAAAA=', 'dtype': 'int32'}"))
                .data("s"))
        .isEqualTo("[0,300]");
  }
}
