package io.clserve.server.functions;

import static io.clserve.testing.Kernels.ADD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Contracts, and calls in every format. */
class CallsTest {
  private static final String MATMUL =
      """
      kernel void matmul(int k, float alpha, global const float* a, global const float* b, global float* c) {
        int col = get_global_id(0), row = get_global_id(1), n = get_global_size(0);
        float sum = 0;
        for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + col];
        c[row * n + col] = alpha * sum;
      }
      """;
  private static final String LOOKUP =
      """
      kernel void look(global const int* table, global int* v) { v[get_global_id(0)] = table[v[get_global_id(0)]]; }
      kernel void count(global int* table, global int* v) { v[0] = ++table[v[0]]; }
      """;
  private static final String A_AND_B = "'a': [[1, 2], [3, 4]], 'b': [[1], [10]]";
  private static final Client client = Server.shared().client();

  @BeforeAll
  static void publish() {
    client
        .publish(
            "matmul",
            MATMUL,
            "'global': ['N', 'M'], 'outputs': ['c'], 'args': {'c': {'shape': ['M', 'N']}, 'k': 'K',"
                + " 'alpha': 'alpha'}",
            "'description': 'c = alpha a b', 'inputs': {'a': {'shape': ['M', 'K']}, 'b': {'shape':"
                + " ['K', 'N']}}, 'params': {'alpha': 1}, 'require': ['K % 2 == 0']")
        .expect(201);
  }

  @Test
  void describesItsContractWithTheKernelsTypes() {
    var described = (ObjectNode) client.get("/v1/functions/matmul").ok();

    assertThat(described.remove("execution").get("source").asString()).isEqualTo(MATMUL);
    assertThat(described)
        .isEqualTo(
            Client.JSON.readTree(
                """
                {'name': 'matmul', 'version': 1, 'versions': [1], 'description': 'c = alpha a b',
                 'inputs': {'a': {'dtype': 'float32', 'shape': ['M', 'K']}, 'b': {'dtype': 'float32', 'shape': ['K', 'N']}},
                 'params': {'alpha': 1}, 'outputs': {'c': {'dtype': 'float32', 'shape': ['M', 'N']}},
                 'require': ['K % 2 == 0'], 'share': []}
                """));
    assertThat(client.get("/v1/functions").ok().findValuesAsString("name")).contains("matmul");
  }

  @Test
  void anyMixOfShapesAndParamsGetsItsOwnProduct() {
    var random = new Random(15);
    for (int round = 0; round < 60; round++) {
      int m = 1 + random.nextInt(2);
      int k = 2 + 2 * random.nextInt(2);
      int alpha = random.nextInt(2) - 3;
      int[][] a =
          Stream.generate(() -> random.ints(k, -9, 9).toArray()).limit(m).toArray(int[][]::new);
      int[][] b =
          Stream.generate(() -> random.ints(1, -9, 9).toArray()).limit(k).toArray(int[][]::new);

      Answer answer =
          client.call(
              "matmul",
              "'args': {'a': %s, 'b': %s, 'alpha': %d}"
                  .formatted(Arrays.deepToString(a), Arrays.deepToString(b), alpha));

      assertThat(Arrays.stream(answer.numbers("c")).mapToInt(value -> (int) value))
          .containsExactlyElementsOf(
              Arrays.stream(a)
                  .map(row -> alpha * IntStream.range(0, k).map(i -> row[i] * b[i][0]).sum())
                  .toList());
    }
  }

  @Test
  void plansAFormOnlyOnce() {
    String args = "'args': {'alpha': 7, " + A_AND_B + "}";
    client.call("matmul", args).ok();
    double lookups = Adders.metric(client, "clserve_program_cache_total");

    assertThat(client.call("matmul", args.replace("10", "100")).data("c"))
        .isEqualTo("[[1407.0],[2821.0]]");
    assertThat(Adders.metric(client, "clserve_program_cache_total")).isEqualTo(lookups);
  }

  @Test
  void takesFormsSafetensorsAndJobs() {
    Adders.publish(client, "formats", 5);
    String path = "/v1/functions/formats";
    byte[] values = Samples.ints(1, 2);

    Answer npy =
        client
            .accept("application/x-npy")
            .post(path, new Form().file("arg.v", "v.npy", Samples.npy("<i4", List.of(2), values)));
    assertThat(Samples.ints(Samples.npyData(npy.expect(200).bytes()))).containsExactly(6, 7);
    assertThat(npy.header("Clserve-Function-Version")).isEqualTo("1");

    byte[] noRequest =
        Samples.safetensors(
            "{\"v\": {\"dtype\": \"I32\", \"shape\": [2], \"data_offsets\": [0, 8]}}",
            Samples.ints(3, 4));
    assertThat(
            Samples.ints(
                Samples.safetensorsData(
                    client.post(path, Samples.SAFETENSORS, noRequest).expect(200).bytes())))
        .containsExactly(8, 9);
    assertThat(
            client
                .call(
                    "formats", "'args': {'v': {'base64': '%s'}}".formatted(Samples.base64(values)))
                .data("v"))
        .isEqualTo("[6,7]");

    String job = "/v1/jobs/" + Adders.call(client.async(), "formats").id();
    client.get(job + "?waitMs=60000").ok();
    Answer result = client.get(job + "/result");
    assertThat(result.data("v")).isEqualTo("[5]");
    assertThat(result.json().get("function").asString()).isEqualTo("formats");
    assertThat(result.json().get("version").asInt()).isEqualTo(1);
    client.delete(job).expect(204);
  }

  @Test
  void keepsAnOutputAndTakesItAsAnInput() {
    String kept =
        client
            .call("matmul", "'keep': ['c'], 'args': {" + A_AND_B + "}")
            .ok()
            .at("/outputs/c/buffer")
            .asString();

    assertThat(
            client
                .call("matmul", "'args': {'a': [[1, 1]], 'b': {'buffer': '%s'}}".formatted(kept))
                .data("c"))
        .isEqualTo("[[64.0]]");
    client
        .call("matmul", "'args': {'a': [[1, 1, 1, 1]], 'b': {'buffer': '%s'}}".formatted(kept))
        .badArgument("b", "K = 4", "[2, 1]");
    client.delete("/v1/buffers/" + kept).expect(204);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'a': [[1, 2]], 'b': [[1], [2], [3]] | b | [K, N], where K = 2 from axis 1 of 'a', but has the shape [3, 1]
          'a': [1, 2], 'b': [[1], [2]] | a | [M, K], of rank 2, but has the shape [2], of rank 1
          'a': {'data': [[1, 2]], 'dtype': 'float64'}, 'b': [[1], [2]] | a | dtype float32, but has the dtype float64
          'a': [[1]], 'b': [[1]] | a | requires 'K % 2 == 0', but K = 1
          'a': [[1, 2]] | b | is missing
          'a': [[1, 2]], 'b': null | b | no null
          'a': [[1, 2]], 'b': [[1], [2]], 'k': 1 | k | no input or param
          'a': [[1, 2]], 'b': [[1], [2]], 'alpha': 'K' | alpha | no expression
          'a': [[1, 2]], 'b': [[1], [2]], 'alpha': [1, 2] | alpha | one number
          'a': [[1, 2]], 'b': {'shape': ['K', 1]} | b | expression
          'a': [[1, 2]], 'b': {'buffer': 'c'} | b | no resident buffer
          'a': [[1, 2], [3]], 'b': [[1], [2]] | a | ragged
          """)
  void namesTheInputTheRuleAndTheValues(String args, String name, String words) {
    client.call("matmul", "'args': {" + args + "}").badArgument(name, words);
  }

  @Test
  void warnsOfAParamThatReachesNothing() {
    client
        .publish(
            "fixed",
            Kernels.ADD,
            "'let': {'size': 'count'}, 'global': 'size', 'args': {'n': '1 + more'}",
            "'inputs': {'v': {}}, 'params': {'n': 1, 'more': 0, 'count': 1}")
        .expect(201);

    assertThat(client.call("fixed", "'args': {'v': [0], 'more': 1, 'count': 1}").warnings())
        .isEmpty();
    assertThat(client.call("fixed", "'args': {'v': [0], 'n': 5}").warnings())
        .singleElement()
        .asString()
        .contains("'n' has no effect");
  }

  @Test
  void aCallOverridesNothingElse() {
    client
        .call("matmul", "'global': 1, 'args': {" + A_AND_B + "}")
        .problem(400, "invalid-request", "'global'");
    client
        .call("matmul", "'outputs': ['a'], 'args': {" + A_AND_B + "}")
        .badArgument("a", "no output");
    client.call("matmul/versions/2", "").problem(404, "function-not-found", "versions are [1]");
    client.call("nothing", "").problem(404, "function-not-found", "'nothing'");
  }

  @Test
  void takesScalarsAndStructsAsInputs() {
    client
        .publish("by-value", ADD, "'global': 'len(v)'", "'inputs': {'v': {}, 'n': {}}")
        .expect(201);
    assertThat(client.call("by-value", "'args': {'v': [1], 'n': 2}").data("v")).isEqualTo("[3]");
    assertThat(client.call("by-value", "'args': {'v': [1], 'n': 3}").data("v")).isEqualTo("[4]");

    client
        .publish(
            "pairs",
            "typedef struct { int a, b; } P; kernel void sum(global const P* p, global int* s) {"
                + " size_t i = get_global_id(0); s[i] = p[i].a + p[i].b; }",
            "'global': 'N', 'args': {'s': {'length': 'N'}}",
            "'inputs': {'p': {'shape': ['N']}}")
        .expect(201);
    assertThat(
            client
                .call(
                    "pairs",
                    "'args': {'p': {'base64': '%s'}}"
                        .formatted(Samples.base64(Samples.ints(1, 2, 30, 40))))
                .data("s"))
        .isEqualTo("[3,70]");
    for (int a : new int[] {5, 6}) {
      assertThat(
              client.call("pairs", "'args': {'p': [{'a': %d, 'b': 1}]}".formatted(a)).numbers("s"))
          .containsExactly(a + 1);
    }
    assertThat(client.call("pairs", "'args': {'p': [[1, 2], [3, 4]]}").data("s"))
        .isEqualTo("[3,7]");
  }

  @Test
  void takesAPictureForAnImage() throws IOException {
    client
        .publish(
            "red",
            "kernel void red(read_only image2d_t in, global int* out) { int x = get_global_id(0);"
                + " out[x] = read_imageui(in, (int2)(x, 0)).x; }",
            "'global': 'W', 'args': {'in': {'channelType': 'UNSIGNED_INT8'}, 'out': {'length':"
                + " 'W'}}",
            "'inputs': {'in': {'shape': [1, 'W', 4]}}")
        .expect(201);
    for (int red : new int[] {10, 20}) {
      byte[] png = Samples.png(BufferedImage.TYPE_INT_RGB, 2, 1, red, 0, 0, 99, 0, 0);
      assertThat(
              client
                  .post("/v1/functions/red", new Form().file("arg.in", "in.png", png))
                  .numbers("out"))
          .containsExactly(red, 99);
    }
  }

  @Test
  void runsAPipelineWithALoopAndSwaps() {
    client
        .publish(
            "doubling",
            "kernel void twice(global const int* from, global int* to) { to[get_global_id(0)] = 2 *"
                + " from[get_global_id(0)]; }",
            """
            'buffers': {'next': {'length': 'N'}}, 'outputs': ['v'], 'steps': [{'for': 't', 'to': 'times', 'steps': [
              {'global': 'N', 'args': {'from': {'buffer': 'v'}, 'to': {'buffer': 'next'}}}, {'swap': ['v', 'next']}]}]
            """,
            "'inputs': {'v': {'shape': ['N']}}, 'params': {'times': null}")
        .expect(201);

    assertThat(client.call("doubling", "'args': {'v': [1, 2], 'times': 3}").data("v"))
        .isEqualTo("[8,16]");
    assertThat(client.call("doubling", "'args': {'v': [3, 4], 'times': 3}").data("v"))
        .isEqualTo("[24,32]");
    client.call("doubling", "'args': {'v': [1]}").badArgument("times", "no default");
  }

  private static void publishTable(String name, String kernel) {
    var table =
        new Samples.Tensor(
            "table",
            "I32",
            List.of(4096),
            ByteBuffer.wrap(Samples.ints(IntStream.range(0, 4096).map(i -> 3 * i).toArray())));
    String function =
        Client.function(
            LOOKUP,
            "'kernel': '%s', 'global': 'len(v)', 'outputs': ['v']".formatted(kernel),
            "'inputs': {'v': {}}");
    client
        .put("/v1/functions/" + name, Samples.SAFETENSORS, Samples.safetensors(function, table))
        .expect(201);
  }

  @ParameterizedTest
  @CsvSource({"look, 21", "count, 22"})
  void dataStaysOnTheDeviceUnchangedUntilItsFunctionIsDeleted(String kernel, int result) {
    String uploads = "clserve_transfer_bytes_total{device=\"cpu-0\",direction=\"upload\"";
    JsonNode usage = client.get("/v1/me").ok().get("usage");
    JsonNode listed = client.get("/v1/buffers").ok();
    publishTable(kernel, kernel);
    assertThat(client.call(kernel, "'args': {'v': [7]}").numbers("v")).containsExactly(result);
    double uploaded = Adders.metric(client, uploads);

    assertThat(client.call(kernel, "'args': {'v': [7]}").numbers("v")).containsExactly(result);

    assertThat(Adders.metric(client, uploads)).isEqualTo(uploaded + Integer.BYTES);
    assertThat(client.get("/v1/buffers").ok()).isEqualTo(listed);
    assertThat(client.get("/v1/me").ok().at("/usage/bufferBytes").asLong())
        .isEqualTo(usage.get("bufferBytes").asLong() + 4 * 4096);
    client.delete("/v1/functions/" + kernel).expect(204);
    await()
        .atMost(Server.PATIENCE)
        .until(
            () ->
                client
                    .get("/v1/me")
                    .ok()
                    .at("/usage/bufferBytes")
                    .equals(usage.get("bufferBytes")));
  }
}
