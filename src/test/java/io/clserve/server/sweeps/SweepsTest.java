package io.clserve.server.sweeps;

import static io.clserve.server.sweeps.Sweeping.FOUR;
import static io.clserve.server.sweeps.Sweeping.TWICE;
import static io.clserve.server.sweeps.Sweeping.outcomes;
import static io.clserve.server.sweeps.Sweeping.request;
import static io.clserve.server.sweeps.Sweeping.row;
import static io.clserve.server.sweeps.Sweeping.sweep;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class SweepsTest {
  private final Client client = Server.shared().client();

  @Test
  void theFastestCorrectVariantWinsWhateverTheOthersDo() {
    JsonNode report =
        sweep(
                client,
                TWICE,
                FOUR + ", 'timeoutMs': 5000",
                """
                'runs': 3, 'variants': [{'defines': {'WORK': 20000000}}, {'defines': {'FAULT': 1}},
                  {'defines': {'FAULT': 2}}, {'defines': {'FAULT': 3}}, {'defines': {'FAULT': 4}},
                  {'defines': {'FAULT': 5}}, {'local': 3}, {'defines': {'WORK': 1000}}]
                """)
            .ok();

    assertThat(outcomes(report))
        .containsExactly(
            "ok",
            "wrong",
            "kernel-crashed",
            "kernel-timeout",
            "build-failed",
            "wrong",
            "invalid-work-size",
            "ok");
    assertThat(report.get("results").valueStream().map(row -> row.get("status").asString()))
        .containsExactly("ok", "ok", "wrong", "wrong", "failed", "failed", "failed", "failed");
    assertThat(report.get("best")).isEqualTo(report.at("/results/0"));
    assertThat(report.at("/best/kernelUs/median").asDouble())
        .isPositive()
        .isLessThanOrEqualTo(report.at("/results/1/kernelUs/median").asDouble());
    assertThat(report.get("reference").asString()).isEqualTo("execution");
    assertThat(row(report, 1).get("mismatch").asString())
        .contains("'v'", "1 of 4", "[2] is 3, not 6");
    assertThat(row(report, 1).get("maxError").asDouble()).isEqualTo(3);
    assertThat(row(report, 4).at("/error/diagnostics/0/line").asInt()).isEqualTo(14);
    assertThat(row(report, 5).get("mismatch").asString()).contains("past the end of 'v'");
    assertThat(
            client
                .post(
                    "/v1/executions",
                    "{'program': '%s', %s}".formatted(report.at("/best/program").asString(), FOUR))
                .data("v"))
        .isEqualTo("[2,4,6,8]");
    Server.awaitNothingReserved(client);
  }

  @Test
  void aBenchmarkRestoresItsInputsBeforeEachRun() {
    JsonNode report = sweep(client, TWICE, FOUR, "'runs': 5, 'expect': {'v': [2, 4, 6, 8]}").ok();

    assertThat(outcomes(report)).containsExactly("ok");
    assertThat(report.get("reference").asString()).isEqualTo("expect");
    assertThat(report.at("/best/kernelUs").valueStream().map(JsonNode::asDouble).toList())
        .hasSize(3)
        .isSorted();
    assertThat(sweep(client, TWICE, FOUR, "").ok().get("reference").asString())
        .isEqualTo("execution");
    assertThat(
            sweep(client, TWICE, FOUR, "'expect': {'v': [2, 4, 6, 9]}").ok().get("best").isNull())
        .isTrue();
  }

  @Test
  void crossesDefinesWithSizesThatNameThem() {
    String source =
        "kernel void k(global int* v) { for (int i = 0; i < EACH; i++) { int at = get_global_id(0)"
            + " * EACH + i; if (at < 10) v[at] = VALUE; } }";

    JsonNode report =
        sweep(
                client,
                source,
                "'global': '10 / EACH / 2 * 2', 'args': [{'length': 10}], 'options':"
                    + " '-DVALUE=oops'",
                "'runs': 1, 'vary': {'defines': {'EACH': [1, 3], 'VALUE': 'at + 1'}, 'local': [2,"
                    + " ['EACH']]}")
            .ok();

    assertThat(outcomes(report)).containsExactly("ok", "ok", "ok", "invalid-work-size");
    assertThat(row(report, 3).at("/error/detail").asString())
        .contains("local size 3", "global size 4");
    assertThat(row(report, 2).get("variant").toString())
        .isEqualTo("{\"defines\":{\"EACH\":3,\"VALUE\":\"at + 1\"},\"local\":[2]}");
    assertThat(report.get("reference").asString()).isEqualTo("variant");
    assertThat(report.get("referenceIndex").asInt()).isZero();
    assertThat(report.at("/warnings/0").asString()).contains("unvaried", "EACH");
  }

  @Test
  void aVariantsArgumentsAreMergedOverTheExecutions() {
    JsonNode report =
        sweep(
                client,
                Kernels.ADD,
                "'global': 2, 'args': [[1, 2], 5]",
                "'runs': 1, 'variants': [{'args': {'n': 6}}, {'args': {'v': [0, 1], 'n': 6}},"
                    + " {'args': [[6, 7], 0]}, {'args': {'v': [1, 2, 3]}}, {'args': {'m': 1}},"
                    + " {'global': 1}, {'device': 'gpu-9'}]")
            .ok();

    assertThat(outcomes(report))
        .containsExactly(
            "wrong", "ok", "ok", "wrong", "invalid-argument", "wrong", "no-matching-device");
    assertThat(row(report, 1).at("/variant/args").toString()).isEqualTo("{\"v\":[0,1],\"n\":6}");
  }

  @Test
  void variesAStoredProgramInAPipeline() {
    String id = client.post("/v1/programs", "text/plain", TWICE.getBytes(UTF_8)).id();

    JsonNode report =
        client
            .post(
                "/v1/sweeps",
                """
                {'execution': {'buffers': {'u': [1, 2, 3, 4]}, 'repeat': 3,
                   'steps': [{'program': '%s', 'global': 4, 'args': [{'buffer': 'u'}]}]},
                 'runs': 1, 'variants': [{}, {'defines': {'FAULT': 1}}], 'expect': {'u': [8, 16, 24, 32]}}
                """
                    .formatted(id))
            .ok();

    assertThat(outcomes(report)).containsExactly("ok", "wrong");
    client.delete("/v1/programs/" + id).expect(204);
  }

  @Test
  void takesAFormWithFiles() {
    Form form =
        new Form()
            .file("source", "twice.cl", TWICE.getBytes(UTF_8))
            .field("global", "4")
            .field(
                "variants",
                "[{}, {\"defines\": {\"FAULT\": 1}}, {\"args\": {\"v\": [0, 0, 0, 0]}}]")
            .field("runs", "2")
            .file("arg.v", "v.bin", Samples.ints(1, 2, 3, 4))
            .file("expect.v", "v.npy", Samples.npy("<i4", List.of(4), Samples.ints(2, 4, 6, 8)));

    assertThat(outcomes(client.post("/v1/sweeps", form).ok()))
        .containsExactly("ok", "wrong", "wrong");
  }

  @Test
  void takesSafetensorsAndComparesMoreThanTheHeapHolds() {
    int length = 70 << 20;
    String source =
        "kernel void k(global int* big, global const int* n) { big[n[0] - 1] = VALUE; }";
    byte[] small =
        Samples.safetensors(
            request(TWICE, "'global': 2", ""),
            new Samples.Tensor("v", "I32", List.of(2), ByteBuffer.wrap(Samples.ints(1, 2))),
            new Samples.Tensor("expect.v", "I32", List.of(2), ByteBuffer.wrap(Samples.ints(2, 5))));

    JsonNode large =
        sweep(
                client,
                source,
                "'global': 1, 'options': '-DVALUE=1', 'args': [{'length': %d}, [%d]]"
                    .formatted(length, length),
                "'runs': 1, 'vary': {'defines': {'VALUE': [2]}}")
            .ok();

    assertThat(row(large, 0).get("mismatch").asString())
        .contains("[" + (length - 1) + "] is 2, not 1");
    assertThat(
            row(client.post("/v1/sweeps", Samples.SAFETENSORS, small).ok(), 0)
                .get("mismatch")
                .asString())
        .contains("[1] is 4, not 5");
  }

  @Test
  void aJobCountsItsVariantsAndGivesTheReport() {
    String id =
        sweep(client.async(), TWICE, FOUR, "'variants': [{}, {'defines': {'FAULT': 1}}]")
            .expect(202)
            .id();

    assertThat(client.get("/v1/jobs/" + id + "?waitMs=100000").text())
        .contains("\"state\":\"succeeded\",\"progress\":{\"done\":2,\"total\":2}");
    assertThat(outcomes(client.get("/v1/jobs/" + id + "/result").ok()))
        .containsExactly("ok", "wrong");
    client.accept("image/png").get("/v1/jobs/" + id + "/result").problem(406, "unsupported-format");
    client.delete("/v1/jobs/" + id).expect(204);
  }

  @Test
  void aJobShowsItsProgressLetsOthersRunAndCanBeCancelled() {
    String id =
        sweep(
                client.async(),
                TWICE,
                FOUR,
                "'runs': 10000, 'variants': [{'local': 3}, {'defines': {'WORK': 20000000}}]")
            .id();
    await()
        .atMost(Server.PATIENCE)
        .until(() -> client.get("/v1/jobs/" + id).ok().at("/progress/done").asInt() == 1);

    for (int call = 0; call < 20; call++) {
      Kernels.assertWorks(client);
    }

    assertThat(client.get("/v1/jobs/" + id).ok().get("state").asString()).isEqualTo("running");
    client.delete("/v1/jobs/" + id).expect(204);
    assertThat(client.get("/v1/jobs/" + id).ok().get("state").asString()).isEqualTo("cancelled");
    client.delete("/v1/jobs/" + id).expect(204);
    Server.awaitNothingReserved(client);
  }

  @Test
  void keepsBusyCallersOffTheDeviceDuringATimedRun() {
    var done = new AtomicBoolean();
    String slow = FOUR + ", 'options': '-DWORK=20000000'";
    client.run(TWICE, slow).ok();
    JsonNode report;

    try (var callers = Executors.newVirtualThreadPerTaskExecutor()) {
      for (int caller = 0; caller < 2; caller++) {
        callers.execute(
            () ->
                IntStream.range(0, 100_000)
                    .takeWhile(_ -> !done.get())
                    .forEach(_ -> Kernels.assertWorks(client)));
      }
      try {
        report = sweep(client, TWICE, slow, "'runs': 5").ok();
      } finally {
        done.set(true);
      }
    }

    assertThat(report.get("warnings")).isEmpty();
  }

  @Test
  void saysSoWhenAnEndlessKernelSharedEveryRun() {
    String id =
        client.async().run(Kernels.ENDLESS, "'global': 1, 'args': [[0]], 'timeoutMs': 600000").id();
    await()
        .atMost(Server.PATIENCE)
        .until(() -> client.get("/v1/jobs/" + id).text().contains("running"));

    Answer answer = sweep(client, TWICE, FOUR, "'runs': 2");

    client.delete("/v1/jobs/" + id).expect(204);
    client.delete("/v1/jobs/" + id).expect(204);
    assertThat(outcomes(answer.ok())).containsExactly("ok");
    assertThat(answer.warnings()).singleElement().asString().contains("Other work", "variant 0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'very': {}                                | 400 | invalid-request  | Did you mean 'vary'
          'global': 4                               | 400 | invalid-request  | inside 'execution'
          'vary': {}, 'variants': [{}]              | 400 | invalid-request  | not both
          'variants': []                            | 400 | invalid-request  | at least one
          'vary': {'defines': {'A': []}}            | 400 | invalid-request  | no values for 'A'
          'vary': {'defines': {'-DA': [1]}}         | 400 | invalid-request  | without -D
          'vary': {'defines': {'A': ['1\\n2']}}     | 400 | invalid-request  | one line
          'vary': {'defines': {'TILE': 1}, 'local': 'TILES'} | 400 | invalid-request | Did you mean 'TILE'
          'vary': {'local': ['2 +']}                | 400 | invalid-request  | '2 +' ends where
          'runs': 0                                 | 400 | invalid-request  | whole number
          'runs': 10001                             | 413 | too-large        | clserve.limits.runs
          'tolerance': {'relative': -1}             | 400 | invalid-request  | 0 or more
          'expect': {'w': [1]}                      | 422 | invalid-argument | Did you mean 'v'
          'expect': {'v': [1]}                      | 422 | invalid-argument | as many values
          'expect': {'v': [1.5, 2, 3, 4]}           | 422 | invalid-argument | 1.5
          'expect': {'v': null}                     | 422 | invalid-argument | needs data
          'expect': {'v': {'buffer': 'buf-0'}}      | 404 | buffer-not-found | buf-0
          """)
  void namesWhatIsWrongWithARequest(String rest, int status, String code, String words) {
    sweep(client, TWICE, FOUR, rest).problem(status, code, words);
  }

  @Test
  void refusesAHugeCrossProductAndWhatASweepCannotDo() {
    String axes =
        IntStream.range(0, 64).mapToObj("'A%d': [0, 1]"::formatted).collect(joining(", "));

    sweep(client, TWICE, FOUR, "'vary': {'defines': {%s}}".formatted(axes))
        .problem(413, "too-large", "clserve.limits.variants");
    sweep(client, TWICE, FOUR + ", 'keep': ['v']", "").problem(400, "invalid-request", "'keep'");
    sweep(client, TWICE, FOUR + ", 'check': true", "")
        .problem(400, "invalid-request", "real devices");
    sweep(client, TWICE, "'args': [[1]]", "")
        .problem(400, "invalid-request", "'global' is required");
    sweep(client, TWICE, FOUR + ", 'device': 'gpu'", "").problem(422, "no-matching-device");
    Server.awaitNothingReserved(client);
  }
}
