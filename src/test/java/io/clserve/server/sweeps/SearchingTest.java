package io.clserve.server.sweeps;

import static io.clserve.server.sweeps.Sweeping.FOUR;
import static io.clserve.server.sweeps.Sweeping.TWICE;
import static io.clserve.server.sweeps.Sweeping.outcomes;
import static io.clserve.server.sweeps.Sweeping.sweep;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Most of these vary arguments, which need no builds. */
class SearchingTest {
  /** It is right where a + b is 9, and its other arguments change nothing. */
  static final String SUM =
      "kernel void k(global int* v, int a, int b, int c) { v[get_global_id(0)] += a + b; }";

  static final String ONE = "'global': 1, 'args': {'v': [1], 'a': 4, 'b': 5, 'c': 0}";
  static final String DIGITS = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
  private static final String CUBE =
      "'runs': 1, 'vary': {'args': {'a': %1$s, 'b': %1$s, 'c': %1$s}}".formatted(DIGITS);

  private final Client client = Server.shared().client();

  private static List<Long> indexes(JsonNode report) {
    return report
        .get("results")
        .valueStream()
        .map(row -> row.get("index").asLong())
        .sorted()
        .toList();
  }

  @Test
  void whereSeesDefinesArgumentsLetOptionsAndData() {
    JsonNode report =
        sweep(
                client,
                SUM,
                ONE
                    + ", 'options': '-DNINE=9', 'let': {'n': 'len(v)', 'sum': 'a + b', 'over': 'sum"
                    + " - NINE'}",
                "'runs': 1, 'vary': {'defines': {'OFF': [null, true]}, 'args': {'a': %1$s, 'b': %1$s}}, 'where': ['6 %% a == 0', 'over == 0', 'a > n and not OFF']"
                    .formatted(DIGITS))
            .ok();

    assertThat(indexes(report)).containsExactly(27L, 36L, 63L);
    assertThat(outcomes(report)).containsOnly("ok");
    assertThat(report.get("space").toString())
        .isEqualTo("{\"points\":200,\"valid\":3,\"tried\":3}");
  }

  @Test
  void findsTheFewValidPointsAmongABillion() {
    String axes =
        IntStream.range(0, 9)
            .mapToObj(axis -> "'A%d': %s".formatted(axis, DIGITS))
            .collect(joining(", "));
    String chain =
        IntStream.range(0, 8)
            .mapToObj(axis -> "A%d == A%d + 1".formatted(axis + 1, axis))
            .collect(joining(" and "));

    JsonNode report =
        sweep(
                client,
                TWICE,
                FOUR,
                "'runs': 1, 'vary': {'defines': {%s}}, 'where': ['%s']".formatted(axes, chain))
            .ok();

    assertThat(indexes(report)).containsExactly(12_345_678L, 123_456_789L);
    assertThat(report.at("/space/points").asLong()).isEqualTo(1_000_000_000);
    sweep(client, TWICE, FOUR, "'vary': {'defines': {%s}}, 'where': 'A0 < A1'".formatted(axes))
        .problem(413, "too-large", "450000000 variants", "clserve.limits.variants", "maxVariants");
  }

  @ParameterizedTest
  @CsvSource({
    "a == 1 and b == 1 or a == 9, 110",
    "a == 1 && (b == 1 || b == 2 and c < 5), 15",
    "not a and b > 8 and not (c and c - 1), 2",
    "b and 8 / b == 8 / 3, 100"
  })
  void countsTheValidPointsByPythonsPrecedence(String rule, int valid) {
    String search = CUBE + ", 'search': {'maxVariants': 1}, 'where': '%s'".formatted(rule);

    assertThat(sweep(client, SUM, ONE, search).ok().at("/space/valid").asInt()).isEqualTo(valid);
  }

  @Test
  void aSeedDecidesTheRandomPoints() {
    String search =
        CUBE
            + ", 'where': 'a + b == 9', 'search': {'strategy': 'random', 'maxVariants': 8, 'seed':"
            + " %d}";

    JsonNode report = sweep(client, SUM, ONE, search.formatted(1)).ok();

    assertThat(report.get("space").toString())
        .isEqualTo("{\"points\":1000,\"valid\":100,\"tried\":8}");
    assertThat(indexes(report))
        .doesNotHaveDuplicates()
        .isEqualTo(indexes(sweep(client, SUM, ONE, search.formatted(1)).ok()))
        .isNotEqualTo(indexes(sweep(client, SUM, ONE, search.formatted(2)).ok()));
  }

  @Test
  void guidedTurnsAwayFromWrongVariantsAndTriesNoneTwice() {
    String source = "kernel void k(global int* v, int a, int b, int c) { v[0] += a > 7; }";

    JsonNode report =
        sweep(client, source, ONE, CUBE + ", 'expect': {'v': [2]}, 'search': {'maxVariants': 60}")
            .ok();

    assertThat(indexes(report)).hasSize(60).doesNotHaveDuplicates();
    // A fifth of all points are right.
    assertThat(outcomes(report)).filteredOn("ok"::equals).hasSizeGreaterThan(24);
  }

  @Test
  void aSearchEndsWhenItsTimeIsUp() {
    JsonNode report =
        sweep(client, SUM, ONE, CUBE + ", 'where': 'a + b == 9', 'search': {'maxMs': 1}").ok();

    assertThat(outcomes(report)).containsExactly("ok");
    Server.awaitNothingReserved(client);
  }

  @Test
  void takesItsFieldsAsPartsOfAForm() {
    Form form =
        new Form()
            .field("source", SUM)
            .field("global", "1")
            .field("arg.v", "[1]")
            .field("args", "{\"a\": 4, \"b\": 5, \"c\": 0}")
            .field("vary", "{\"args\": {\"c\": %s}}".formatted(DIGITS))
            .field("where", "min(c, 8) == 7")
            .field("search", "{\"strategy\": \"random\"}");

    assertThat(client.post("/v1/sweeps", form).ok().at("/best/execution").toString())
        .isEqualTo("{\"args\":{\"a\":4,\"b\":5,\"c\":7}}");
  }

  /** In each, only the variant doubles v. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {SOURCE, 'options': '-DA=0', 'global': 'A + 1', 'args': [[1, 2], 1]} | 'vary': {'defines': {'A': [1]}, 'local': ['A']}
          {STORED, 'global': 2, 'args': {'v': [1, 2], 'n': 1}}                 | 'vary': {'defines': {'A': ['3 - 2']}}
          {STORED, 'global': 2, 'args': [[1, 2.0], 1]}                         | 'vary': {'args': {'n': ['len(v)']}}
          {STORED, 'let': {'m': 'n * 2'}, 'global': 'm / n', 'args': [[1, 2], 1]} | 'vary': {'args': {'n': [2]}}
          {STORED, 'global': 1, 'args': {'v': [0], 'n': 2}}                    | 'variants': [{'global': 2, 'args': {'v': {'base64': 'AQAAAAIAAAA='}}}]
          {STORED, 'global': 2, 'args': {'v': [0, 0], 'n': 2}}                 | 'variants': {'args': [[2, 4], 1], 'device': 'cpu'}
          {'buffers': {'v': [1, 2]}, 'steps': {'for': 't', 'to': 1, 'steps': [{STORED, 'global': 2, 'args': {'v': {'buffer': 'v'}, 'n': 7}}]}} | 'vary': {'defines': {'A': [1]}, 'args': {'n': [1]}}
          """)
  void theBestExecutionRunsTheWinner(String template, String variants) {
    String source =
        """
        #ifndef A
        #define A 0
        #endif
        kernel void k(global int* v, int n) { v[get_global_id(0)] *= n + A; }
        """;
    String id = client.post("/v1/programs?store=false", "text/plain", source.getBytes(UTF_8)).id();
    String execution =
        template
            .replace('\'', '"')
            .replace("STORED", "\"program\": \"" + id + "\"")
            .replace("SOURCE", "\"source\": " + Client.JSON.writeValueAsString(source));

    JsonNode report =
        client
            .post(
                "/v1/sweeps",
                "{'execution': %s, 'runs': 1, 'expect': {'v': [2, 4]}, %s}"
                    .formatted(execution, variants))
            .ok();
    ObjectNode merged =
        ((ObjectNode) Client.JSON.readTree(execution))
            .setAll((ObjectNode) report.at("/best/execution"));

    assertThat(client.post("/v1/executions", merged.toString()).data("v")).isEqualTo("[2,4]");
  }

  @Test
  void aStoppedSweepSucceedsWithTheVariantsThatItTried() {
    String v = client.post("/v1/buffers", "{'dtype': 'int32', 'data': [0]}").id();
    String onIt = "'global': 1, 'timeoutMs': 600000, 'args': [{'buffer': '" + v + "'}, 1]";
    // The sweep cannot get past its first variant while this has the buffer.
    String holder = client.async().run(Kernels.ADD, onIt + ", 'repeat': 1000000000000").id();
    String job =
        "/v1/jobs/"
            + sweep(
                    client.async(),
                    Kernels.ADD,
                    onIt,
                    "'expect': {'v': [1]}, 'vary': {'args': {'n': [1, 2, 3]}}")
                .id();

    client.post(job + "/stop", "").ok();
    client.post("/v1/jobs/" + holder + "/stop", "").ok();
    client.get(job + "?waitMs=100000").ok();

    JsonNode report = client.get(job + "/result").ok();
    assertThat(report.get("stopped").asBoolean()).isTrue();
    assertThat(report.get("rounds").asInt()).isEqualTo(report.get("results").size()).isLessThan(2);
    List.of(job, "/v1/jobs/" + holder, "/v1/buffers/" + v).forEach(client::delete);
  }

  @Test
  void aSweepCanStopWhenItsTimeIsOver() {
    JsonNode report =
        sweep(
                client,
                Kernels.ADD,
                "'global': 1, 'args': [[0], 1], 'timeoutMs': 1, 'onTimeout': 'stop'",
                "'vary': {'args': {'n': [1, 2, 3]}}")
            .ok();

    assertThat(report.get("stopped").asBoolean()).isTrue();
    assertThat(report.get("results")).hasSize(1);
  }

  @Test
  void aJobGivesItsResultsSoFarAndKeepsThemWhenItIsCancelled() {
    String source =
        "kernel void k(volatile global int* v, int hangs) { while (hangs && v[0] > 0) {} v[0] = 2;"
            + " }";
    String job =
        "/v1/jobs/"
            + sweep(
                    client.async(),
                    source,
                    "'global': 1, 'args': [[1], 0], 'timeoutMs': 600000",
                    "'runs': 1, 'vary': {'args': {'hangs': [0, 1]}}")
                .id();
    await()
        .atMost(Server.PATIENCE)
        .until(() -> client.get(job).ok().at("/progress/done").asInt() == 1);

    JsonNode during = client.get(job + "/result?partial=true").ok();
    client.get(job + "/result").problem(409, "job-not-finished");
    client.delete(job).expect(204);
    Answer after = client.get(job + "/result?partial=true");

    assertThat(during.get("space").toString()).isEqualTo("{\"points\":2,\"valid\":2,\"tried\":1}");
    assertThat(during.at("/best/execution/args/hangs").toString()).isEqualTo("0");
    assertThat(after.ok().get("results")).isEqualTo(during.get("results"));
    client.delete(job).expect(204);
    Server.awaitNothingReserved(client);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'where': 'TILES > 1'                 | 400 | invalid-request | Did you mean 'TILE'
          'where': 'TILE >'                    | 400 | invalid-request | In 'where'
          'where': '8 % TILE == 0'             | 400 | invalid-request | TILE = 0
          'where': 'KIND == 1'                 | 400 | invalid-request | 'float'
          'where': 'TILE > 4'                  | 400 | invalid-request | None of the 2 points
          'where': 'len(w) > 0'                | 400 | invalid-request | 'w'
          'search': {'strategy': 'guide'}      | 400 | invalid-request | Did you mean 'guided'
          'search': {'maxVariants': 0}         | 400 | invalid-request | 'maxVariants'
          'search': {'maxVariants': 1025}      | 413 | too-large       | clserve.limits.variants
          'search': {'maxMs': 3600001}         | 413 | too-large       | clserve.limits.max-timeout
          """)
  void namesWhatIsWrongWithASearch(String rest, int status, String code, String words) {
    sweep(client, TWICE, FOUR, "'vary': {'defines': {'TILE': [0, 4], 'KIND': 'float'}}, " + rest)
        .problem(status, code, words);
  }

  @Test
  void refusesNamesWithTwoMeaningsAndSizesThatVary() {
    String execution =
        "'global': 1, 'options': '-DT=1', 'let': {'a': 1}, 'args': {'v': {'length': 'T'}}";

    sweep(client, SUM, execution, "'vary': {'defines': {'a': [1]}}")
        .problem(400, "invalid-request", "two meanings");
    sweep(client, SUM, execution, "'vary': {'args': {'a': [1]}}, 'where': 'a'")
        .problem(400, "invalid-request", "two meanings");
    sweep(client, SUM, execution, "'vary': {'defines': {'T': [2]}}, 'where': 'len(v) > 1'")
        .problem(400, "invalid-request", "what is varied", "'T'");
    sweep(client, SUM, execution, "'vary': {'args': {'v': [{'base64': 'AAAAAA=='}]}}")
        .problem(400, "invalid-request", "list 'variants'");
  }
}
