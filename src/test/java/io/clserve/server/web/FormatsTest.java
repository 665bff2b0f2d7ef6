package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FormatsTest {
  private static final String SAXPY = Kernels.example("saxpy.cl");

  private final Client client = Server.shared().client();

  private static Form add() {
    return new Form().field("source", Kernels.ADD).field("global", "2").field("arg.n", "1");
  }

  private static Form saxpy(byte[] source) {
    return new Form()
        .file("source", "saxpy.cl", source)
        .field("global", "3")
        .field("arg.a", "2")
        .field("arg.x", "[1,2,3]")
        .field("arg.y", "[10,20,30]");
  }

  static Stream<byte[]> savedInOtherWays() {
    return Stream.of(
        ("\uFEFF" + SAXPY).getBytes(UTF_8),
        ("\uFEFF" + SAXPY.replace("\n", "\r\n")).getBytes(UTF_16LE),
        SAXPY.getBytes(UTF_16),
        SAXPY.replace("\n", "\r").getBytes(UTF_8),
        ("// Größe, café\n" + SAXPY + "// fin é").getBytes(ISO_8859_1));
  }

  @ParameterizedTest
  @MethodSource("savedInOtherWays")
  void sourceFilesAsSavedGiveTheSameResult(byte[] source) {
    assertThat(client.run(saxpy(source)).data("y")).isEqualTo("[12.0,24.0,36.0]");
  }

  @Test
  void aNoBreakSpaceThatFailsTheBuildIsNamed() {
    client
        .run(saxpy(SAXPY.replace("kernel void", "kernel\u00a0void").getBytes(UTF_8)))
        .problem(422, "build-failed", "source:2", "U+00A0");
  }

  @Test
  void textWithAByteOrderMarkIsReadInJsonToo() {
    String request = Client.request("\uFEFF" + Kernels.ADD, "'global': 2, 'args': [[1, 2], 1]");

    assertThat(
            client
                .post("/v1/executions", "application/json", ("\uFEFF" + request).getBytes(UTF_16LE))
                .data("v"))
        .isEqualTo("[2,3]");
    assertThat(
            client
                .run(add().file("arg.v", "V.JSON", "\uFEFF[1,\r\n2]\r\n".getBytes(UTF_8)))
                .data("v"))
        .isEqualTo("[2,3]");
    client.run(saxpy(SAXPY.getBytes(UTF_16LE))).problem(400, "invalid-request", "byte order mark");
  }

  @Test
  void aFormTakesEveryField() {
    Form form =
        new Form()
            .field("header.lib/n.h", "#define N (BASE + 1)")
            .field("options", "-D BASE=6\n")
            .field("kernel", "second")
            .field("global", "2, 1")
            .field("local", "[1,1]")
            .field("device", "{\"type\": \"cpu\"}")
            .field("outputs", "a,b")
            .field("encoding", "flat")
            .field("timeoutMs", "60000")
            .field("arg.a", "[[0],[0]]")
            .file("arg.b", "b.raw", Samples.ints(5))
            .field(
                "source",
                "#include \"lib/n.h\"\n"
                    + "kernel void first() {}\n"
                    + "kernel void second(global int* a, global const int* b) { a[get_global_id(0)]"
                    + " = N * b[0]; }");

    assertThat(client.run(form).data("a")).isEqualTo("[35,35]");
    client.run(add().field("global", "2")).problem(400, "invalid-request", "twice");
    client.run(add().field("v", "[1, 2]")).problem(400, "invalid-request", "arg.NAME");
  }

  @Test
  void aFileMergesWithItsEntryInTheRequest() {
    String request = Client.request(Kernels.ADD, "'global': 2, 'args': {'n': 1, 'v': %s}");

    assertThat(
            client
                .run(
                    new Form()
                        .file("arg.v", "v.bin", new byte[] {7, 8})
                        .field(
                            "request",
                            request.formatted("{\"dtype\": \"uint8\", \"shape\": [2, 1]}")))
                .data("v"))
        .isEqualTo("[[8],[9]]");
    client
        .run(
            new Form()
                .field("request", request.formatted("[1, 2]"))
                .file("arg.v", "v.bin", new byte[8]))
        .badArgument("v", "twice");
  }

  @Test
  void aFileIsKnownByItsContentAndTextIsNeverTakenForBytes() {
    assertThat(
            client
                .run(
                    add()
                        .file(
                            "arg.v",
                            "data.png",
                            Samples.npy("<i4", List.of(2), Samples.ints(1, 2))))
                .data("v"))
        .isEqualTo("[2,3]");
    client
        .run(add().file("arg.v", "v.csv", "1,2\n3,4\n".getBytes(UTF_8)))
        .problem(415, "unsupported-format", "v.csv", "*.bin");
  }

  @Test
  void safetensorsAnswersInKindWithTheRestAsMetadata() {
    byte[] body =
        Samples.safetensors(
            Client.request(Kernels.ADD, "'global': 2"),
            new Samples.Tensor("v", "I32", List.of(2), ByteBuffer.wrap(Samples.ints(1, 2))),
            new Samples.Tensor("n", "I64", List.of(), Samples.buffer(8).putLong(5)));

    byte[] file = client.post("/v1/executions", Samples.SAFETENSORS, body).expect(200).bytes();

    assertThat(Samples.ints(Samples.safetensorsData(file))).containsExactly(6, 7);
    assertThat(
            Client.JSON
                .readTree(Samples.safetensorsHeader(file).at("/__metadata__/response").asString())
                .get("device")
                .asString())
        .isEqualTo("cpu-0");
    assertThat(
            client
                .accept("application/json")
                .post("/v1/executions", Samples.SAFETENSORS, body)
                .data("v"))
        .isEqualTo("[6,7]");
  }

  @Test
  void tensorsFarLargerThanTheHeapPassThrough() {
    int count = 80 << 20;
    ByteBuffer data = Samples.buffer(4 * count).putInt(4 * (count - 1), 41);
    String source =
        "kernel void last(global const int* v, global int* o, int n) { o[0] = v[n - 1] + 1; }";
    byte[] body =
        Samples.safetensors(
            Client.request(source, "'global': 1, 'args': {'o': [0], 'n': " + count + "}"),
            new Samples.Tensor("v", "I32", List.of(count), data));

    assertThat(
            client
                .accept("application/json")
                .post("/v1/executions", Samples.SAFETENSORS, body)
                .data("o"))
        .isEqualTo("[42]");
    Form form =
        new Form()
            .field("source", source)
            .field("global", "1")
            .field("arg.o", "[0]")
            .field("arg.n", "" + count)
            .file("arg.v", "v.bin", data.array());
    assertThat(client.run(form).data("o")).isEqualTo("[42]");
  }

  @Test
  void aFormatThatCannotHoldTheOutputsIsRefusedBeforeAnythingRuns() {
    String twoOutputs =
        "kernel void spin(volatile global int* a, global int* b) { while (a[0] == 0) {} }";

    client
        .accept("application/x-npy")
        .run(twoOutputs, "'global': 1, 'args': [[0], [0]]")
        .problem(406, "unsupported-format", "a, b");
    client
        .accept("image/png")
        .run(Kernels.ENDLESS, "'global': 1, 'args': [[[0]]]")
        .problem(406, "unsupported-format", "uint8", "int32");
    client
        .accept("text/csv")
        .run(Kernels.ENDLESS, "'global': 1, 'args': [[0]]")
        .problem(406, "unsupported-format", "image/png");
  }

  @Test
  void aRawAnswerCarriesItsWarningsAsHeaders() {
    Answer answer =
        client
            .accept("application/json;q=0.1, application/octet-stream")
            .run(Kernels.ADD, "'global': 2, 'args': [[1], 1]");

    assertThat(Samples.ints(answer.bytes())).containsExactly(2);
    assertThat(answer.header("Clserve-Warning")).contains("past the end of 'v'");
  }
}
