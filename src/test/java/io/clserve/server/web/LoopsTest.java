package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class LoopsTest {
  private static final String SOURCE = Kernels.ADD;

  private final Client client = Server.shared().client();

  private static String add(String buffer, Object global, String n) {
    return "{'global': '%s', 'local': 1, 'args': [{'buffer': '%s'}, '%s']}"
        .formatted(global, buffer, n);
  }

  private Answer run(String buffers, String steps, String rest) {
    return client.run(
        SOURCE,
        "'buffers': {%s}, 'steps': [%s]%s"
            .formatted(buffers, steps, rest.isEmpty() ? "" : ", " + rest));
  }

  @ParameterizedTest
  @CsvSource({
    "0, 4, 1, 6, 4",
    "5, -2, -3, 6, 3",
    "3, 3, 1, 0, 0",
    "4, 0, 1, 0, 0",
    "1, 10, 4, 15, 3",
    "0, 5000, 1, 12497500, 5000"
  })
  void countsAsPythonsRangeDoes(int from, int to, int by, int sum, int rounds) {
    Answer answer =
        run(
            "'u': [0]",
            "{'steps': [%s], 'to': %d, 'from': %d, 'by': %d, 'for': 't'}"
                .formatted(add("u", 1, "t"), to, from, by),
            "");

    assertThat(answer.data("u")).isEqualTo("[" + sum + "]");
    assertThat(answer.ok().get("rounds").asInt()).isEqualTo(rounds);
  }

  @Test
  void timesNestAsTheStepsDo() {
    String inner = "{'for': 'j', 'to': 'i', 'steps': [%s]}".formatted(add("u", "j + 1", "1"));

    Answer answer =
        run(
            "'u': {'length': 3}",
            "{'fill': 'u', 'value': 0}, {'for': 'i', 'to': 'len(u) + 1', 'steps': [%s]}"
                .formatted(inner),
            "");

    assertThat(answer.data("u")).isEqualTo("[6,3,1]");
    JsonNode steps = answer.ok().at("/timing/steps");
    assertThat(steps.get(0).propertyNames()).containsExactly("kernelUs");
    assertThat(steps.at("/1/rounds").asInt()).isEqualTo(4);
    assertThat(steps.at("/1/steps/0/rounds").asInt()).isEqualTo(6);
    assertThat(steps.at("/1/steps/0/steps/0/kernelUs").asLong())
        .isPositive()
        .isEqualTo(steps.at("/1/kernelUs").asLong());
  }

  @Test
  void whileRunsOnceAndThenUntilZeroOrItsMax() {
    String loop =
        "{'while': 'left', %s 'steps': ["
            + add("left", 1, "-1")
            + ", "
            + add("total", 1, "10")
            + "]}";

    Answer ended = run("'left': [3], 'total': [0]", loop.formatted("'max': 3,"), "");
    Answer cut = run("'left': [0], 'total': [0]", loop.formatted("'max': 'len(left) + 1',"), "");

    assertThat(ended.data("total")).isEqualTo("[30]");
    assertThat(ended.warnings()).isEmpty();
    assertThat(cut.data("total")).isEqualTo("[20]");
    assertThat(cut.warnings())
        .singleElement()
        .asString()
        .contains("Step 0", "'max' of 2", "'left'");
    assertThat(run("'left': [7], 'total': [0]", loop.formatted(""), "").data("total"))
        .isEqualTo("[70]");
  }

  @Test
  void swappedNamesTakeTheirShapesAlong() {
    Answer answer =
        run(
            "'a': [[1], [2]], 'b': [5, 6, 7]",
            add("a", "len(a)", "10") + ", {'swap': ['a', 'b']}",
            "");

    assertThat(answer.data("a")).isEqualTo("[5,6,7]");
    assertThat(answer.data("b")).isEqualTo("[[11],[12]]");
  }

  @Test
  void keepsWhatANameStandsForAtTheEnd() {
    String id = client.post("/v1/buffers", "{'dtype': 'int32', 'data': [1, 2]}").id();
    String steps = "{'swap': ['a', 'b']}, " + add("a", 1, "100");
    int before = client.get("/v1/buffers").ok().get("buffers").size();

    for (String a : List.of("[1, 2]", "{'buffer': '" + id + "'}")) {
      Answer answer = run("'a': " + a + ", 'b': [7, 8, 9]", steps, "'keep': ['a']");

      String kept = answer.ok().at("/outputs/a/buffer").asString();
      assertThat(answer.data("b")).isEqualTo("[1,2]");
      assertThat(contents(kept)).isEqualTo("[107,8,9]");
      client.delete("/v1/buffers/" + kept).expect(204);
    }
    assertThat(
            run("'a': {'buffer': '" + id + "'}, 'b': [7]", steps, "'keep': ['b']")
                .ok()
                .at("/outputs/b/buffer")
                .asString())
        .isEqualTo(id);
    assertThat(contents(id)).isEqualTo("[1,2]");
    assertThat(client.get("/v1/buffers").ok().get("buffers")).hasSize(before);
    client.delete("/v1/buffers/" + id).expect(204);
  }

  private String contents(String id) {
    return client
        .accept("application/json")
        .get("/v1/buffers/" + id + "/data")
        .ok()
        .get("data")
        .toString();
  }

  @Test
  void aKernelTakesAViewAtTheDevicesAlignment() {
    String loop =
        "{'for': 't', 'to': 3, 'steps': [{'global': 1, 'local': 1, 'args': [{'buffer': 'u',"
            + " 'offset': 't * n', 'length': 'n'}, 't + 1']}]}";

    double[] rows = run("'u': {'length': '3 * n'}", loop, "'let': {'n': 1024}").numbers("u");
    JsonNode problem =
        run("'u': {'length': '3 * n'}", loop, "'let': {'n': 3}")
            .problem(422, "invalid-argument", "Step 0.0, t = 1", "element 3", "an alignment of");

    assertThat(List.of(rows[0], rows[1024], rows[2048], Arrays.stream(rows).sum()))
        .containsExactly(1.0, 2.0, 3.0, 6.0);
    assertThat(problem.get("stepPath")).hasToString("[0,0]");
    assertThat(problem.get("variables")).hasToString("{\"t\":1}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'global': '1 // (2 - t)', 'local': 1, 'args': [{'buffer': 'u'}, 1]}   | invalid-argument  | divides by zero, where t = 2
          {'global': '2 + t // 2', 'local': '1 + t // 2', 'args': [{'buffer': 'u'}, 1]} | invalid-work-size | does not divide
          {'fill': 'u', 'value': 't << 30'}                                       | invalid-argument  | is 2147483648
          {'fill': {'buffer': 'u', 'offset': 't', 'length': 3}, 'value': 0}       | invalid-argument  | has only 4 elements
          {'copy': {'buffer': 'u', 'length': 't'}, 'to': {'buffer': 'u', 'offset': 1}} | invalid-argument | overlap
          {'for': 'j', 'to': 1, 'by': 't - 2', 'steps': [{'fill': 'u', 'value': 0}]} | invalid-argument | cannot count by 0
          """)
  void whatFollowsAVariableFailsInItsRound(String step, String code, String words) {
    run(
            "'u': {'length': 4, 'dtype': 'int32'}",
            "{'for': 't', 'to': 4, 'steps': [{'fill': 'u', 'value': 1}, %s]}".formatted(step),
            "")
        .problem(422, code, "Step 0.1, t = 2", words);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'for': 't', 'to': 1, 'steps': [{'swap': ['u', 'v']}]}          | 400 | two meanings
          {'for': 'j', 'to': 1, 'by': 0, 'steps': [{'swap': ['u', 'v']}]} | 400 | cannot count by 0
          {'for': 'j', 'to': 'j', 'steps': [{'swap': ['u', 'v']}]}        | 400 | unknown name 'j'
          {'for': 'j', 'steps': [{'swap': ['u', 'v']}]}                   | 400 | has the fields for, to, steps
          {'for': 'j', 'to': 1, 'steps': []}                              | 400 | at least one step
          {'for': 'NaN', 'to': 1, 'steps': [{'swap': ['u', 'v']}]}        | 400 | no expression can use
          {'while': 'u', 'global': 1, 'steps': [{'swap': ['u', 'v']}]}    | 400 | A 'while' step
          {'swap': ['u']}                                                 | 400 | two different buffers
          {'swap': ['u', 'w']}                                            | 422 | 'w'
          {'swap': ['u', 'f']}                                            | 422 | converts nothing
          {'copy': 'u', 'to': 'f'}                                        | 422 | converts nothing
          {'copy': 'u', 'to': 'v'}                                        | 422 | the same length
          {'copy': {'offset': 1}, 'to': 'v'}                              | 400 | needs a 'buffer'
          {'fill': {'buffer': 'u', 'offset': 3}, 'value': 0}              | 422 | which has only 2
          {'global': 1, 'args': [{'length': 't + 1'}, 1]}                 | 422 | the same in all rounds
          {'global': 1, 'args': [{'data': [1], 'offset': 0}, 1]}          | 400 | A view needs a 'buffer'
          """)
  void allElseFailsBeforeAnyStepRuns(String step, int status, String words) {
    String endless = "{'while': 'u', 'steps': [" + add("u", 1, "0") + "]}";

    run(
            "'u': [1, 1], 'v': {'length': 3, 'dtype': 'int32'}, 'f': {'length': 2, 'dtype':"
                + " 'float32'}",
            "%s, {'for': 't', 'to': 2, 'steps': [%s]}".formatted(endless, step),
            "")
        .problem(
            status, status == 400 ? "invalid-request" : "invalid-argument", "Step 1.0: ", words);
  }

  @Test
  void aLocalBufferAndAVectorFollowAVariable() {
    String source =
        "kernel void k(global float* u, float2 pair, local float* s) { s[0] = pair.x; u[0] += s[0]"
            + " * pair.y; }";
    String request =
        "'steps': [{'for': 't', 'to': 3, 'steps': [{'global': 1, 'args': [[0], ['t / 2', 10],"
            + " {'length': '%s'}]}]}]";

    assertThat(client.run(source, request.formatted("t + 1")).data("steps[0].steps[0].u"))
        .isEqualTo("[15.0]");
    client
        .run(source, request.formatted("1 + t * 2 ** 40"))
        .badArgument("s", "t = 1", "This local buffer can have a size of 1 to");
    client
        .run(source, request.formatted("t + 1', 'bytes': '4"))
        .badArgument("s", "must be the same in all rounds");
  }

  @Test
  void imagesAreSwappedAndMeasuredInPixels() {
    String source =
        "kernel void k(read_only image2d_t a, write_only image2d_t b) { int2 at ="
            + " (int2)(get_global_id(0), 0); write_imagef(b, at, 2 * read_imagef(a, at)); }";
    String request =
        "'buffers': {'a': [[[1, 2, 3, 4], [5, 6, 7, 8]]], 'b': {'shape': [1, 'len(a)', 4], 'dtype':"
            + " 'float32'}}, 'outputs': ['a'], 'repeat': 3, 'steps': [{'global': 'len(a)', 'args':"
            + " [{'buffer': 'a'}, {'buffer': 'b'}]}, {'swap': ['a', 'b']}]";

    assertThat(client.run(source, request).numbers("a"))
        .containsExactly(8, 16, 24, 32, 40, 48, 56, 64);
  }

  @Test
  void aSwappedNameOfChangingSizeCannotBeMeasured() {
    String loop =
        "{'for': 't', 'to': 2, 'steps': [" + add("a", "len(a)", "1") + ", {'swap': ['a', 'b']}]}";

    run("'a': [1], 'b': [1, 2]", loop, "").problem(400, "invalid-request", "swapped with 'b'");
    assertThat(run("'a': [[1, 2]], 'b': [1, 2]", loop, "").data("a")).isEqualTo("[[2,3]]");
  }

  @Test
  void loopsNestToALimit() {
    String steps = add("u", 1, "1");
    for (int depth = 0; depth < 16; depth++) {
      steps = "{'for': 'i%d', 'to': 1, 'steps': [%s]}".formatted(depth, steps);
    }

    assertThat(run("'u': [0]", steps, "").data("u")).isEqualTo("[1]");
    run("'u': [0]", "{'while': 'u', 'steps': [" + steps + "]}", "")
        .problem(413, "too-large", "limit of 16");
  }

  @Test
  void theTimeoutEndsALoopThatLaunchesNothing() {
    run(
            "'u': [0]",
            "{'for': 't', 'to': '2 ** 62', 'steps': [" + add("u", 0, "0") + "]}",
            "'timeoutMs': 100")
        .problem(422, "kernel-timeout");
  }

  @Test
  void aJobCountsTheStepsOfAllRounds() {
    String inner =
        "{'for': 'j', 'from': 'i', 'to': 100, 'steps': [{'for': 'k', 'to': 100000, 'steps': [%s]}]}"
            .formatted(add("u", 1, "1"));
    String job =
        "/v1/jobs/"
            + client
                .async()
                .run(
                    SOURCE,
                    "'buffers': {'u': [0]}, 'timeoutMs': 600000, 'steps': [{'for': 'i', 'to': 100, 'steps': [%s]}]"
                        .formatted(inner))
                .id();

    await()
        .atMost(Server.PATIENCE)
        .until(() -> client.get(job).ok().at("/progress/done").asLong() > 0);

    assertThat(client.get(job).ok().at("/progress/total").asLong()).isEqualTo(5050L * 100000);
    client.delete(job).expect(204);
    assertThat(client.get(job).ok().get("state").asString()).isEqualTo("cancelled");
  }

  @Test
  void aCheckFindsAFaultOfTheLastRound() {
    String loop =
        "{'for': 't', 'to': 3, 'steps': [{'global': 't + 1', 'args': [{'buffer': 'a', 'offset': 0,"
            + " 'length': 2}, 1]}, {'swap': ['a', 'b']}]}";

    JsonNode answer =
        run("'a': [0, 0], 'b': [5, 5, 5]", loop, "'check': true, 'timeoutMs': 120000").ok();

    assertThat(answer.at("/outputs/a/data")).hasToString("[6,6,5]");
    assertThat(answer.get("findings").valueStream().map(each -> each.get("kind").asString()))
        .contains("invalid-write");
  }

  @Test
  void aSweepsDefinesReachLetAndTheLoops() {
    String execution =
        Client.request(
            SOURCE,
            "'let': {'rounds': '6 // EACH'}, 'buffers': {'u': [0], 'v': [0]}, 'steps': [{'for': 't', 'to': 'rounds', 'steps': [%s]}, {'swap': ['u', 'v']}]"
                .formatted(add("u", "t >= 0", "EACH")));

    JsonNode report =
        client
            .post(
                "/v1/sweeps",
                "{'execution': %s, 'vary': {'defines': {'EACH': [2, 4]}}, 'runs': 1, 'expect': {'v': [6]}}"
                    .formatted(execution))
            .ok();

    assertThat(
            report
                .get("results")
                .valueStream()
                .map(row -> row.at("/variant/defines/EACH") + " " + row.get("status").asString()))
        .containsExactly("2 ok", "4 wrong");
  }
}
