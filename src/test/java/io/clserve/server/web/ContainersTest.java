package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;

/**
 * A file that holds arrays is read as one, refused with advice, or taken as bytes with a warning.
 */
class ContainersTest {
  private static final byte[] DATA = Samples.ints(1, 2, 3, 4);

  private final Client client = Server.shared().client();

  private static byte[] npz() throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var zip = new ZipOutputStream(bytes)) {
      zip.putNextEntry(new ZipEntry("v.npy"));
      zip.write(Samples.npy("<i4", List.of(4), DATA));
    }
    return bytes.toByteArray();
  }

  private Answer untyped(String method, String path, byte[] body) {
    return client.send(method, path, HttpRequest.BodyPublishers.ofByteArray(body));
  }

  private static Samples.Tensor tensor(String name) {
    return new Samples.Tensor(name, "I32", List.of(2, 2), ByteBuffer.wrap(DATA));
  }

  @Test
  void bytesThatWereNotDeclaredRawAreStoredWithAWarning() throws IOException {
    byte[] quoted = "\"1\",\"2\"\r\n\"3\",\"4\"\r\n".getBytes(StandardCharsets.UTF_8);
    for (byte[] body : List.of(npz(), quoted, Samples.safetensors("", tensor("v")), DATA)) {
      Answer created = untyped("POST", "/v1/buffers", body).expect(201);
      String path = "/v1/buffers/" + created.id();

      assertThat(created.json().at("/warnings/0").asString())
          .contains("raw bytes", "Content-Type")
          .isEqualTo(created.header("Clserve-Warning"));
      assertThat(client.get(path + "/data").bytes()).isEqualTo(body);
      assertThat(untyped("PUT", path + "/data", body).expect(204).header("Clserve-Warning"))
          .contains("raw bytes");
      assertThat(client.put(path + "/data", body).expect(204).header("Clserve-Warning")).isEmpty();
      client.delete(path).expect(204);
    }
  }

  @Test
  void whatIsDeclaredOrRecognisedGetsNoWarning() {
    for (Answer created :
        List.of(
            client.post("/v1/buffers", "application/octet-stream", DATA),
            untyped("POST", "/v1/buffers", Samples.npy("<i4", List.of(4), DATA)),
            untyped(
                "POST",
                "/v1/buffers",
                "{\"base64\": \"AAAA\"}".getBytes(StandardCharsets.UTF_8)))) {
      assertThat(created.expect(201).json().get("warnings")).isEmpty();
      client.delete("/v1/buffers/" + created.id()).expect(204);
    }
  }

  @Test
  void aSafetensorsFileOfOneTensorBecomesABuffer() {
    String header = "{\"w\": {\"dtype\": \"I32\", \"shape\": [2, 2], \"data_offsets\": [0, 16]}}";
    String path =
        "/v1/buffers/"
            + client
                .post("/v1/buffers", Samples.SAFETENSORS, Samples.safetensors(header, DATA))
                .id();

    assertThat(client.accept("application/json").get(path + "/data").text())
        .isEqualTo("{\"dtype\":\"int32\",\"shape\":[2,2],\"data\":[[1,2],[3,4]]}");
    client
        .post("/v1/buffers", Samples.SAFETENSORS, Samples.safetensors("", tensor("a"), tensor("b")))
        .problem(400, "invalid-request", "one tensor", "a, b");
    client.delete(path).expect(204);
  }

  @Test
  void anNpzGetsAdviceThatFitsIt() throws IOException {
    Answer answer =
        client.run(
            new Form()
                .field("source", Kernels.ADD)
                .field("global", "1")
                .field("arg.n", "1")
                .file("arg.v", "v.npz", npz()));

    answer.problem(415, "unsupported-format", "npz", "numpy.save,");
    assertThat(answer.text()).doesNotContain("*.bin");
    client
        .post("/v1/buffers", "application/x-npy", npz())
        .problem(415, "unsupported-format", "npz");
  }
}
