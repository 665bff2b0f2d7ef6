package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ExpressionsTest {
  private static final String SOURCE =
      """
      kernel void twice(global const float* x, global float* y, int count) {
        int i = get_global_id(0);
        if (i < count) y[i] = 2 * x[i];
      }
      kernel void echo(long whole, float part, int2 pair, global const float4* v, local int* s, global float* out) {
        if (get_local_id(0) + get_group_id(0) > 0) return;
        out[0] = whole; out[1] = part; out[2] = pair.x; out[3] = pair.y;
        out[4] = get_global_size(0); out[5] = get_global_offset(0);
      }
      """;
  private static final String ECHO =
      "'kernel': 'echo', 'local': 1, 'args': {'whole': %s, 'part': %s, 'pair': %s, 'v': [[1, 2, 3,"
          + " 4], [5, 6, 7, 8]], 's': {'length': 'len(v)'}, 'out': {'shape': ['2 * 3']}}, ";

  private final Client client = Server.shared().client();

  @Test
  void sizesAndScalarsFollowTheData() {
    Answer answer =
        client.run(
            SOURCE,
            "'kernel': 'twice', 'let': {'n': 'len(x)'}, 'global': 'n / 64 * 64', 'local': 64,"
                + " 'args': {'x': [1, 2, 3], 'y': {'length': 'n'}, 'count': 'n'}");

    assertThat(answer.data("y")).isEqualTo("[2.0,4.0,6.0]");
    assertThat(answer.warnings()).isEmpty();
  }

  @Test
  void aLengthCountsElementsAndAShapeScalarsAndOnlyWorkSizesRoundUp() {
    String request =
        ECHO.formatted("'len(v) * N'", "'half / 2'", "[7, 'shape(v, -1)']")
            + "'options': '-DN=0x10', 'let': {'half': '1 / 2', 'm': 'half * 14'}, 'global': 'm /"
            + " 2', 'offset': 'm // 2'";

    assertThat(client.run(SOURCE, request).numbers("out")).containsExactly(32, 0.25, 7, 4, 4, 3);
  }

  @Test
  void aFormTakesExpressionsWithoutQuotes() {
    Form form =
        new Form()
            .field("source", SOURCE)
            .field("kernel", "twice")
            .field("let", "{\"rows\": \"shape(x, 0)\"}")
            .field("global", "rows * shape(x, 1) / 64 * 64")
            .field("local", "64")
            .field("repeat", "rows - 1")
            .field("arg.x", "[[1, 2], [3, 4], [5, 6]]")
            .field("arg.y", "{\"shape\": [\"rows\", 2]}")
            .field("arg.count", "min(len(x), 5)\r\n");

    Answer answer = client.run(form);

    assertThat(answer.data("y")).isEqualTo("[[2.0,4.0],[6.0,8.0],[10.0,0.0]]");
    assertThat(answer.ok().get("rounds").asInt()).isEqualTo(2);
  }

  @Test
  void tensorsAndResidentBuffersHaveSizesToo() {
    String id = client.post("/v1/buffers", "{'dtype': 'float32', 'shape': [1, 3]}").id();
    byte[] body =
        Samples.safetensors(
            Client.request(
                SOURCE,
                "'kernel': 'twice', 'global': 64, 'local': 64, 'outputs': ['y'], 'args': {'y': {'buffer': '%s'}, 'count': 'len(x) + shape(y, 1) - len(%1$s) - 1'}"
                    .formatted(id)),
            new Samples.Tensor(
                "x", "I64", List.of(3), Samples.buffer(24).putLong(4).putLong(5).putLong(6)));

    assertThat(
            client
                .accept("application/json")
                .post("/v1/executions", Samples.SAFETENSORS, body)
                .data("y"))
        .isEqualTo("[[8.0,10.0,0.0]]");
    client.delete("/v1/buffers/" + id).expect(204);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          1           | 'global': 'm', 'let': {'n': 1}                  | 400 | unknown name 'm'
          1           | 'global': 'n - 2', 'let': {'n': 1}              | 400 | 'n - 2' is -1, where n = 1
          1           | 'global': '(1'                                  | 400 | ends where ')' should follow
          1           | 'global': 1, 'offset': '1 / 2'                  | 400 | use // to round down, or ceil()
          1           | 'global': 1, 'repeat': 'len(v) / 0'             | 400 | divides by zero, where len(v) = 2
          1           | 'global': 1, 'repeat': '10 ** 13'               | 413 | 'repeat' is over the limit
          1           | 'global': 1, 'let': {'a': 'b', 'b': 1}          | 400 | 'b', which does not come before it
          1           | 'global': 1, 'let': {'a b': 1}                  | 400 | no expression can use
          1           | 'global': 1, 'let': {'a': [1]}                  | 400 | a number or an expression
          1           | 'global': 1, 'let': {'N': 1}, 'options': '-DN=0x10' | 400 | two meanings
          1           | 'global': 'len(w)'                              | 400 | measures 'w'
          1           | 'global': 'len(whole)'                          | 400 | no buffer or image
          1           | 'global': 'shape(v, 2)'                         | 400 | whose shape is [2, 4]
          1           | 'global': 1, 'buffers': {'b': {'length': 'len(b)', 'dtype': 'int8'}} | 400 | depends on itself
          'n / 2'     | 'global': 1, 'let': {'n': 3}                    | 422 | 'n / 2' is 3/2, where n = 3
          'n << 62'   | 'global': 1, 'let': {'n': 3}                    | 422 | overflows 64 bits, where n = 3
          'nope'      | 'global': 1                                     | 422 | unknown name 'nope'
          ['1 + 1', 2] | 'global': 1                                    | 422 | takes 1 value
          """)
  void namesWhatIsWrong(String whole, String rest, int status, String words) {
    String code =
        Map.of(400, "invalid-request", 413, "too-large", 422, "invalid-argument").get(status);

    client.run(SOURCE, ECHO.formatted(whole, 0, "[0, 0]") + rest).problem(status, code, words);
  }

  @ParameterizedTest
  @CsvSource({"length, m", "bytes, ''", "shape, 2 +", "offset, 0"})
  void aSizeThatMeansNothingIsABadRequest(String field, String text) {
    JsonNode problem =
        client
            .run(Kernels.ADD, "'global': 1, 'args': [{'%s': '%s'}, 1]".formatted(field, text))
            .problem(400, "invalid-request", "Argument 'v'");

    assertThat(problem.get("field").asString()).isEqualTo(field);
  }

  @ParameterizedTest
  @CsvSource({"x.npy", "@x.npy", "1 2", "len(v"})
  void aFormsTextThatIsNoExpressionIsABadRequest(String text) {
    Form form =
        new Form()
            .field("source", Kernels.ADD)
            .field("global", "1")
            .field("arg.v", text)
            .field("arg.n", "1");

    JsonNode problem =
        client
            .run(form)
            .problem(400, "invalid-request", "neither JSON nor an expression", "arg.v=@");

    assertThat(problem.get("field").asString()).isEqualTo("arg.v");
  }

  @Test
  void aSweepsSizeWithoutAValueIsABadWorkSizeAndALeadingZeroIsNotOctal() {
    String execution =
        Client.request(Kernels.ADD, "'global': '20 / T * T', 'args': [{'length': 20}, 1]");
    String variants = "{'global': '1 / 0'}, {'defines': {'T': 'x'}}, {'defines': {'T': '010'}}, {}";

    JsonNode report =
        client
            .post(
                "/v1/sweeps",
                "{'execution': %s, 'variants': [%s], 'runs': 1}".formatted(execution, variants))
            .ok();

    assertThat(
            report
                .get("results")
                .valueStream()
                .map(
                    row ->
                        row.get("index")
                            + " "
                            + row.at("/error/code").asString(row.get("status").asString())))
        .containsExactlyInAnyOrder(
            "0 invalid-work-size", "1 invalid-work-size", "2 ok", "3 invalid-request");
    assertThat(report.get("warnings").toString()).contains("10 in an expression, but octal");
  }

  @Test
  void warnsThatFloorDoesNotMakeAWorkSizeRoundDown() {
    String request = "'global': '%s', 'args': [[0, 0], 'floor(3 / 2)']";

    Answer up = client.run(Kernels.ADD, request.formatted("floor(3 / 2)"));
    Answer down = client.run(Kernels.ADD, request.formatted("floor(3 // 2) / 1"));

    assertThat(up.data("v")).isEqualTo("[1,1]");
    assertThat(up.warnings().toString()).contains("rounds up even inside floor()");
    assertThat(down.data("v")).isEqualTo("[1,0]");
    assertThat(down.warnings()).isEmpty();
  }

  @Test
  void aScalarMustFitItsType() {
    client
        .run(SOURCE, ECHO.formatted(0, 0, "[0, '1 << 31']") + "'global': 1")
        .badArgument("pair", "is 2147483648", "to 2147483647");
  }

  @Test
  void dataHoldsNoExpression() {
    client
        .run(SOURCE, "'kernel': 'twice', 'global': 1, 'args': [[1, '1 + 1'], [0], 1]")
        .badArgument("x", "'1 + 1' at index 1, which is no number");
    client
        .post("/v1/buffers", "{'bytes': '2 * 2'}")
        .problem(400, "invalid-request", "whole numbers");
  }
}
