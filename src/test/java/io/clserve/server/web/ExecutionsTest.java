package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ExecutionsTest {
  private final Client client = Server.shared().client();

  @Test
  void answersTheFirstRequestInFull() {
    Answer answer =
        client.run(
            Kernels.example("saxpy.cl"),
            "'global': 3, 'args': {'a': 2, 'x': [1, 2, 3], 'y': [10, 20, 30]}");

    assertThat(answer.ok().get("outputs").toString())
        .isEqualTo("{\"y\":{\"dtype\":\"float32\",\"shape\":[3],\"data\":[12.0,24.0,36.0]}}");
    assertThat(answer.ok().get("device").asString()).isEqualTo("cpu-0");
    assertThat(answer.warnings()).isEmpty();
    JsonNode timing = answer.ok().get("timing");
    assertThat(timing.get("kernelUs").asLong())
        .isPositive()
        .isLessThan(timing.get("totalUs").asLong());
    assertThat(answer.header("Server-Timing"))
        .matches(
            "queue;dur=[\\d.]+, build;dur=[\\d.]+, upload;.*kernel;.*download;.*total;dur=[\\d.]+");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "text/plain",
        "application/x-www-form-urlencoded",
        "APPLICATION/JSON; charset=utf-8"
      })
  void takesJsonUnderTheTypesThatClientsSendByDefault(String type) {
    assertThat(
            client
                .post(
                    "/v1/executions",
                    type,
                    Client.request(Kernels.ADD, "'global': 1, 'args': [[1], 2]").getBytes(UTF_8))
                .data("v"))
        .isEqualTo("[3]");
  }

  @Test
  void takesAChunkedBodyOfNoStatedType() {
    byte[] body =
        Client.request(
                Kernels.ADD,
                "'global': 200000, 'args': {'n': 1, 'v': [" + "7,".repeat(199_999) + "8]}")
            .getBytes(UTF_8);

    double[] sums =
        client
            .send(
                "POST",
                "/v1/executions",
                HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body)))
            .numbers("v");

    assertThat(sums).hasSize(200_000).startsWith(8).endsWith(8, 9);
  }

  @Test
  void runsThreeDimensionsWithOffsetAndLocalSize() {
    String source =
        """
        kernel void ids(global int* o) {
          size_t at = ((get_global_id(2) - 3) * 2 + get_global_id(1) - 2) * 2 + get_global_id(0) - 1;
          o[at] = get_local_size(0) * 1000 + get_global_id(2) * 100 + get_global_id(1) * 10 + get_global_id(0);
        }\
        """;

    assertThat(
            client
                .run(
                    source,
                    "'global': [2, 2, 2], 'local': [2, 1, 1], 'offset': [1, 2, 3], 'args': {'o':"
                        + " {'shape': [2, 2, 2]}}")
                .data("o"))
        .isEqualTo("[[[2321,2322],[2331,2332]],[[2421,2422],[2431,2432]]]");
  }

  @Test
  void buffersAskedForByLengthAreZerosEvenWhenTheirMemoryIsReused() {
    client.run(Kernels.ADD, "'global': 5, 'args': {'v': [9, 9, 9, 9, 9], 'n': 1}").ok();

    assertThat(
            client.run(Kernels.ADD, "'global': 2, 'args': {'v': {'length': 5}, 'n': 1}").data("v"))
        .isEqualTo("[1,1,0,0,0]");
  }

  @Test
  void aGlobalSizeOfZeroRunsNothing() {
    assertThat(client.run(Kernels.SCALE, "'global': 0, 'args': {'v': [1, 2], 'by': 5}").data("v"))
        .isEqualTo("[1.0,2.0]");
    assertThat(client.run(Kernels.SCALE, "'global': [3, 0], 'args': {'v': [], 'by': 5}").data("v"))
        .isEqualTo("[]");
  }

  @Test
  void returnsTheOutputsThatAreNamed() {
    Answer answer =
        client.run(
            Kernels.example("saxpy.cl"), "'global': 1, 'args': [2, [1], [5]], 'outputs': ['x']");

    assertThat(answer.ok().get("outputs").propertyNames()).containsExactly("x");
    client
        .run(Kernels.example("saxpy.cl"), "'global': 1, 'args': [2, [1], [5]], 'outputs': ['z']")
        .badArgument("z", "x, y");
  }

  @Test
  void sixteenThreadsEachGetTheirOwnAnswer() throws Exception {
    try (var threads = Executors.newFixedThreadPool(16)) {
      List<Callable<Boolean>> calls =
          IntStream.range(0, 16 * 20)
              .<Callable<Boolean>>mapToObj(
                  i ->
                      () ->
                          client
                              .run(
                                  Kernels.ADD,
                                  "'global': 2, 'args': {'v': [%d, %d], 'n': %d}"
                                      .formatted(i, -i, 1000 * i))
                              .data("v")
                              .equals("[%d,%d]".formatted(1001 * i, 999 * i)))
              .toList();

      assertThat(threads.invokeAll(calls)).allMatch(Future::resultNow);
    }
  }

  @Test
  void printfTextGoesToItsOwnExecution() throws Exception {
    String source = "kernel void say(int n) { printf(\"<b>%d</b>\\n\", n); }";
    try (var threads = Executors.newFixedThreadPool(4)) {
      List<Future<String>> texts =
          threads.invokeAll(
              IntStream.range(0, 40)
                  .<Callable<String>>mapToObj(
                      i ->
                          () ->
                              client
                                  .run(source, "'global': 1, 'args': [" + i + "]")
                                  .ok()
                                  .get("stdout")
                                  .asString())
                  .toList());

      assertThat(texts)
          .map(Future::resultNow)
          .isEqualTo(IntStream.range(0, 40).mapToObj(i -> "<b>" + i + "</b>\n").toList());
    }
  }

  @Test
  void aFloodOfPrintfIsCut() {
    Answer answer =
        client.run(
            "kernel void flood() { printf(\"0123456789012345678901234567890123456789\\n\"); }",
            "'global': 200000");

    assertThat(answer.ok().get("stdout").asString()).hasSize(1 << 20);
    assertThat(answer.warnings()).singleElement().asString().contains("stdout-size");
    assertThat(
            client.run(Kernels.ADD, "'global': 1, 'args': [[1], 1]").ok().get("stdout").asString())
        .isEmpty();
  }

  @Test
  void warnsOfAWriteJustPastTheEndAndOnlyThen() {
    String saxpy = Kernels.example("saxpy.cl");

    assertThat(client.run(saxpy, "'global': 4, 'args': [2, [1, 2, 3], [1, 2, 3]]").warnings())
        .singleElement()
        .asString()
        .contains("past the end of 'y'");
    assertThat(
            client
                .run(saxpy, "'global': 1024, 'args': [2, [1, 2, 3], [1, 2, 3]], 'outputs': []")
                .warnings())
        .hasSize(1);
    assertThat(client.run(saxpy, "'global': 3, 'args': [2, [1, 2, 3], [1, 2, 3]]").warnings())
        .isEmpty();
  }

  @Test
  void aDivisionByZeroInAKernelLeavesTheWorkerSound() {
    client
        .run(
            "kernel void divide(global int* v, int by) { v[0] /= by; }",
            "'global': 1, 'args': [[5], 0]")
        .ok();

    Kernels.assertWorks(client);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'global': 10, 'local': 4             | 10 4 12
          'global': [4, 4], 'local': 2         | [4, 4] [2]
          'global': [1, 1, 1, 1]               | 4 3
          'global': []                         | 0
          'global': 4, 'local': 0              | 0
          'global': 1048576, 'local': 1048576  | 1048576 most
          'global': 4, 'offset': [1, 1]        | [1, 1]
          'global': [4e9, 4e9]                 | 4000000000
          """)
  void refusesWorkSizesWithTheirNumbers(String sizes, String words) {
    client
        .run(Kernels.ADD, sizes + ", 'args': [{'length': 16}, 1]")
        .problem(422, "invalid-work-size", words.split(" "));
  }

  @Test
  void theLocalSizeDefaultsToTheRequiredOne() {
    String source =
        "__attribute__((reqd_work_group_size(4, 1, 1))) kernel void size(global int* o) { o[0] ="
            + " get_local_size(0); }";

    assertThat(client.run(source, "'global': 4, 'args': [[0]]").data("o")).isEqualTo("[4]");
    client
        .run(source, "'global': 8, 'local': 2, 'args': [[0]]")
        .problem(422, "invalid-work-size", "reqd_work_group_size[4, 1, 1]", "[2]");
    client.run(source, "'global': 6, 'args': [[0]]").problem(422, "invalid-work-size", "6", "4");
  }

  @Test
  void checksMemoryBeforeTheLaunch() {
    JsonNode device = client.get("/v1/devices/cpu-0").ok().get("properties");
    String source = "kernel void k(local uchar* l, constant uchar* c, global uchar* g) {}";
    String request = "'global': 1, 'args': [{'bytes': %d}, {'bytes': %d}, {'bytes': %d}]";
    long local = device.get("local_mem_size").asLong();
    long constant = device.get("max_constant_buffer_size").asLong();
    long largest = device.get("max_mem_alloc_size").asLong();

    client.run(source, request.formatted(1024, constant, 1)).ok();
    client
        .run(source, request.formatted(local + 1, 1, 1))
        .badArgument("l", Long.toString(local), Long.toString(local + 1));
    client
        .run(source, request.formatted(1, constant + 1, 1))
        .badArgument("c", Long.toString(constant), Long.toString(constant + 1));
    client
        .run(source, request.formatted(1, 1, largest + 1))
        .problem(413, "too-large", "'g'", Long.toString(largest));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'global': 1, 'locl': 1                              | locl      | Did you mean 'local'
          'global': 1, 'args': {'v': {'lenght': 1}}           | lenght    | Did you mean 'length'
          'global': 1, 'args': {'v': {'dtype': 'float'}}      | dtype     | float32
          'global': 1, 'device': {'typ': 'gpu'}               | typ       | Did you mean 'type'
          'args': []                                          | global    | required
          'global': -1                                        | global    | -1
          'global': 1.5                                       | global    | 1.5
          'global': 1, 'encoding': 'hex'                      | encoding  | base64
          'global': 1, 'program': 'abc'                       | program   | not both
          'global': 1, 'timeoutMs': 0                         | timeoutMs | from 1
          'global': 1, 'global': 2                            | body      | Duplicate
          'global': 1,                                        | body      | line 1
          'global': 1, 'args': {'v': {'base64': '**'}}        | base64    | not valid
          """)
  void namesTheFieldOfAMalformedRequest(String fields, String field, String words) {
    assertThat(
            client
                .run(Kernels.ADD, fields)
                .problem(400, "invalid-request", words)
                .get("field")
                .asString())
        .isEqualTo(field);
  }

  @Test
  void answersProblemsForWhatIsNoRequestAtAll() {
    client.post("/v1/executions", "").problem(400, "invalid-request", "empty");
    client.post("/v1/executions", "[1]").problem(400, "invalid-request", "an object");
    client
        .post("/v1/executions", "text/csv", new byte[1])
        .problem(415, "unsupported-format", "application/json");
    client.get("/v1/executions").problem(405, "method-not-allowed", "POST");
    client.get("/v1/nothing").problem(404, "route-not-found");
    client.accept("text/html").get("/v1/platforms").problem(406, "unsupported-format");
  }
}
