package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class BuffersTest {
  private static final String COPY =
      "kernel void copy(global const int* from, global int* to) { to[get_global_id(0)] ="
          + " from[get_global_id(0)]; }";
  private static final String CRASH_READING =
      "kernel void crash(global const int* from, global int* v) { v[1L << 30] = from[0]; }";

  private final Client client = Server.shared().client();

  @AfterEach
  void deleteAll() {
    client
        .get("/v1/buffers")
        .ok()
        .get("buffers")
        .forEach(buffer -> client.delete("/v1/buffers/" + buffer.get("id").asString()).expect(204));
  }

  private String create(int... values) {
    return client
        .post("/v1/buffers", "{'dtype': 'int32', 'data': " + Arrays.toString(values) + "}")
        .expect(201)
        .id();
  }

  @ParameterizedTest
  @ValueSource(strings = {"[9, 8, 7]", "[NaN,1.5]", "9,8\r\n7,6", "x;y\n1;-2", "1\n2\n3\n4\n"})
  void numbersAsTextAreBytesOnlyIfTheTypeSaysSo(String text) {
    String id = create(1, 2, 3);
    byte[] body = text.getBytes(UTF_8);
    Client curl = client.with("Content-Type", "application/x-www-form-urlencoded");

    curl.send("PUT", "/v1/buffers/" + id + "/data", BodyPublishers.ofByteArray(body))
        .problem(415, "unsupported-format", "application/octet-stream");
    assertThat(curl.send("POST", "/v1/buffers", BodyPublishers.ofByteArray(body)).status())
        .isEqualTo(text.startsWith("[") ? 422 : 415);

    assertThat(read(id)).containsExactly(1, 2, 3);
    client.put("/v1/buffers/" + id + "/data", body).expect(204);
    assertThat(client.get("/v1/buffers/" + id + "/data").bytes()).startsWith(body);
  }

  @Test
  void aFilesHeaderIsNeverWrittenAsData() throws IOException {
    String id = create(new int[100]);

    client
        .put("/v1/buffers/" + id + "/data", Samples.npy("<i4", List.of(1), Samples.ints(5)))
        .problem(415, "unsupported-format", "npy");
    client
        .post(
            "/v1/buffers",
            "application/x-www-form-urlencoded",
            Samples.png(BufferedImage.TYPE_BYTE_GRAY, 1, 1, 7))
        .problem(415, "unsupported-format", "picture");

    assertThat(read(id)).containsOnly(0);
  }

  private int[] read(String id) {
    return Samples.ints(client.get("/v1/buffers/" + id + "/data").expect(200).bytes());
  }

  private JsonNode describe(String id) {
    return client.get("/v1/buffers/" + id).ok();
  }

  private Answer add(Client caller, String id, int n) {
    return caller.run(Kernels.ADD, "'global': 1, 'args': [{'buffer': '%s'}, %d]".formatted(id, n));
  }

  @Test
  void isCreatedFromEachFormAndReadInEach() {
    byte[] data = Samples.ints(1, 2, 3, 4);
    String raw =
        client
            .post("/v1/buffers?device=cpu", "application/x-www-form-urlencoded", data)
            .expect(201)
            .id();
    String typed =
        client
            .post(
                "/v1/buffers?device=" + raw,
                "application/octet-stream",
                Samples.npy("<i4", List.of(2, 2), data))
            .expect(201)
            .id();
    String zeros =
        client
            .post(
                "/v1/buffers",
                "application/x-www-form-urlencoded",
                "{\"bytes\": 8}".getBytes(UTF_8))
            .expect(201)
            .id();

    assertThat(read(raw)).containsExactly(1, 2, 3, 4);
    assertThat(read(zeros)).containsExactly(0, 0);
    assertThat(read(create())).isEmpty();
    assertThat(describe(typed).toString())
        .contains(
            "\"device\":\"cpu-0\",\"bytes\":16,\"dtype\":\"int32\",\"shape\":[2,2],\"restorable\":true");
    assertThat(
            client
                .accept("application/json")
                .get("/v1/buffers/" + typed + "/data")
                .ok()
                .get("data")
                .toString())
        .isEqualTo("[[1,2],[3,4]]");
    assertThat(
            Samples.npyData(
                client.accept("application/x-npy").get("/v1/buffers/" + typed + "/data").bytes()))
        .isEqualTo(data);
    client.post("/v1/buffers", "[1, 2]").badArgument("body", "dtype");
    client.post("/v1/buffers?devise=cpu", "{'bytes': 1}").problem(400, "invalid-request", "devise");
  }

  @Test
  void rangesAreReadAndOverwritten() {
    String path = "/v1/buffers/" + create(1, 2, 3, 4) + "/data";

    client.put(path + "?offset=4", Samples.ints(20, 30)).expect(204);

    Answer part = client.with("Range", "bytes=8-").get(path).expect(206);
    assertThat(Samples.ints(part.bytes())).containsExactly(30, 4);
    assertThat(part.header("Content-Range")).isEqualTo("bytes 8-15/16");
    assertThat(client.with("Range", "bytes=16-").get(path).expect(416).header("Content-Range"))
        .isEqualTo("bytes */16");
    client.put(path + "?offset=12", new byte[5]).badArgument("offset", "16");
    assertThat(Samples.ints(client.get(path).bytes())).containsExactly(1, 20, 30, 4);
  }

  @Test
  void sizesBeyondFourGibWork() {
    long bytes = (4L << 30) + 64;
    String id = client.post("/v1/buffers", "{'bytes': " + bytes + "}").expect(201).id();

    client.put("/v1/buffers/" + id + "/data?offset=" + (bytes - 4), Samples.ints(41)).expect(204);
    client
        .run(
            Kernels.ADD,
            "'global': 1, 'offset': %d, 'args': [{'buffer': '%s'}, 1]".formatted(bytes / 4 - 1, id))
        .ok();

    assertThat(
            Samples.ints(
                client
                    .with("Range", "bytes=-8")
                    .get("/v1/buffers/" + id + "/data")
                    .expect(206)
                    .bytes()))
        .containsExactly(0, 42);
  }

  @Test
  void anUploadThatBreaksOffChangesNothing() throws IOException {
    String id = create(1, 2);

    try (Socket _ =
        client.raw(
            "PUT /v1/buffers/"
                + id
                + "/data HTTP/1.1\r\nHost: localhost\r\nContent-Length: 8\r\n\r\nabcd")) {
      await()
          .atMost(Server.PATIENCE)
          .until(() -> client.get("/actuator/pool").ok().at("/reservedBytes/bodies").asLong() > 0);
    }

    Server.awaitNothingReserved(client);
    assertThat(read(id)).containsExactly(1, 2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'dtype': 'float32' | holds float32",
        "'shape': [3] | 8 bytes",
        "'length': 1 | 8 bytes",
        "'bytes': 4 | 8 bytes"
      })
  void whatAReferenceSaysOfItsBufferMustBeTrue(String claim, String words) {
    String id = client.post("/v1/buffers", "application/octet-stream", Samples.ints(1, 2)).id();
    String fields = "'global': 1, 'args': [{'buffer': '" + id + "', %s}, 5]";

    client.run(Kernels.ADD, fields.formatted(claim)).badArgument("v", words);

    client.run(Kernels.ADD, fields.formatted("'dtype': 'int32', 'shape': [2], 'bytes': 8")).ok();
    assertThat(read(id)).containsExactly(6, 2);
  }

  @Test
  void keepLeavesAnOutputOnTheDevice() {
    JsonNode first =
        client
            .run(Kernels.ADD, "'global': 2, 'args': [[1, 2], 10], 'keep': ['v']")
            .ok()
            .at("/outputs/v");
    JsonNode second =
        client
            .run(COPY, "'global': 1, 'args': [" + first + ", [0, 7]], 'keep': ['to']")
            .ok()
            .at("/outputs/to");

    assertThat(first.has("data")).isFalse();
    assertThat(read(first.get("buffer").asString())).containsExactly(11, 12);
    assertThat(read(second.get("buffer").asString())).containsExactly(11, 7);
  }

  @Test
  void aResidentOutputIsSentOnlyWhenNamed() {
    String id = create(1);

    assertThat(add(client, id, 1).ok().get("outputs")).isEmpty();
    assertThat(
            client
                .run(
                    Kernels.ADD,
                    "'global': 1, 'args': [{'buffer': '" + id + "'}, 1], 'outputs': ['v']")
                .data("v"))
        .isEqualTo("[3]");
    client
        .run(Kernels.SCALE, "'global': 1, 'args': [{'buffer': '" + id + "'}, 1]")
        .badArgument("v", "int32", "float");
  }

  @Test
  void afterACrashUnwrittenBuffersComeBackAndOthersAreLost() {
    String clean = create(1, 2);
    String written = create(3, 4);
    String rewritten = create(5);
    client.put("/v1/buffers/" + clean + "/data?offset=4", Samples.ints(9)).expect(204);
    add(client, written, 1).ok();
    add(client, rewritten, 1).ok();
    client.put("/v1/buffers/" + rewritten + "/data", Samples.ints(50)).expect(204);
    assertThat(describe(written).get("restorable").asBoolean()).isFalse();

    client
        .run(CRASH_READING, "'global': 1, 'args': [{'buffer': '" + clean + "'}, [0]]")
        .problem(422, "kernel-crashed");

    assertThat(read(clean)).containsExactly(1, 9);
    assertThat(read(rewritten)).containsExactly(50);
    client.get("/v1/buffers/" + written + "/data").problem(410, "buffer-lost", "crashed");
    add(client, written, 1).problem(410, "buffer-lost");
    client.delete("/v1/buffers/" + written).expect(204);
    client.get("/v1/buffers/" + written).problem(404, "buffer-not-found");
  }

  @Test
  void anExecutionWithoutResidentBuffersCannotTakeAnyDown() {
    String id = create(1);
    add(client, id, 1).ok();

    client
        .run(Kernels.CRASH, "'global': 1, 'args': [[0]], 'keep': ['v']")
        .problem(422, "kernel-crashed");

    assertThat(read(id)).containsExactly(2);
    assertThat(client.get("/v1/buffers").ok().get("buffers")).hasSize(1);
  }

  @Test
  void operationsTakeEffectInTheOrderAcceptedAndADeleteLetsEarlierOnesRun() throws Exception {
    String id = create(1);
    String gate = create(0);
    String blocker =
        client
            .async()
            .run(
                Kernels.ENDLESS.replace(
                    "volatile global int* v", "volatile global const int* v, global const int* u"),
                "'global': 1, 'args': [{'buffer': '%s'}, {'buffer': '%s'}]".formatted(gate, id))
            .id();
    String adding = add(client.async(), id, 10).id();
    String copying =
        client.async().run(COPY, "'global': 1, 'args': [{'buffer': '" + id + "'}, [0]]").id();
    var overwrite =
        CompletableFuture.supplyAsync(
            () -> client.put("/v1/buffers/" + id + "/data", Samples.ints(500)),
            Thread::startVirtualThread);
    // No route shows that a write has taken its place in line.
    Server.shared().awaitThreadIn("BufferOrder.await", "Transfers.write");
    assertThat(overwrite).isNotDone();

    client.delete("/v1/buffers/" + id).expect(204);
    client.get("/v1/buffers/" + id).problem(404, "buffer-not-found");
    client.delete("/v1/jobs/" + blocker).expect(204);

    overwrite.get().expect(204);
    assertThat(client.get("/v1/jobs/" + adding + "?waitMs=60000").ok().get("state").asString())
        .isEqualTo("succeeded");
    client.get("/v1/jobs/" + copying + "?waitMs=60000").ok();
    assertThat(client.get("/v1/jobs/" + copying + "/result").data("to")).isEqualTo("[11]");
  }

  @Test
  void anotherWayToNameAPartIsRefusedRatherThanIgnored() {
    String id = create(1, 2);
    String data = "/v1/buffers/" + id + "/data";

    client
        .with("Content-Range", "bytes 4-7/8")
        .put(data, Samples.ints(9))
        .problem(400, "invalid-request", "?offset=");
    client.get(data + "?offset=4").problem(400, "invalid-request", "Range");

    assertThat(read(id)).containsExactly(1, 2);
  }

  @Test
  void numbersThatStartLikeAJpegAreBytesAndTheirIdSelectsADevice() {
    String id =
        client
            .post("/v1/buffers", "application/x-www-form-urlencoded", Samples.ints(-9985, 1))
            .id();

    assertThat(read(id)).containsExactly(-9985, 1);
    assertThat(client.get("/v1/devices?device=" + id).ok().at("/devices/0/id").asString())
        .isEqualTo("cpu-0");
  }
}
