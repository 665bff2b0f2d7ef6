package io.clserve.server.functions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The Open Inference Protocol on the wire. The checks call it with Triton's own client. */
class InferenceTest {
  private static final String JSON_LENGTH = "Inference-Header-Content-Length";
  private static final String MODEL = "/v2/models/model";
  private static final Client client = Server.shared().client();

  @BeforeAll
  static void publish() {
    client
        .publish(
            "model",
            "kernel void shift(global const int* x, global long* y, global int* z, int by) { size_t"
                + " i = get_global_id(0); y[i] = (long) x[i] << by; z[i] = -x[i]; }",
            "'global': 'N * 2', 'args': {'y': {'shape': ['N', 2]}, 'z': {'length': 'N * 2'}, 'by':"
                + " 'by'}",
            "'inputs': {'x': {'shape': ['N', 2]}}, 'params': {'by': 1}")
        .expect(201);
  }

  private static void assertJson(Answer answer, String expected) {
    assertThat(answer.ok()).isEqualTo(Client.JSON.readTree(expected));
  }

  @Test
  void describesTheServerAndItsModels() {
    assertThat(client.get("/v2").ok().get("extensions").toString())
        .isEqualTo("[\"binary_tensor_data\"]");
    assertJson(client.get("/v2/health/live"), "{'live': true}");
    assertJson(client.get("/v2/health/ready"), "{'live': true, 'ready': true}");
    assertJson(client.get(MODEL + "/versions/1/ready"), "{'name': 'model', 'ready': true}");
    assertJson(
        client.get(MODEL),
        """
        {'name': 'model', 'versions': ['1'], 'platform': 'clserve_opencl',
         'inputs': [{'name': 'x', 'datatype': 'INT32', 'shape': [-1, 2]}],
         'outputs': [{'name': 'y', 'datatype': 'INT64', 'shape': [-1, 2]}, {'name': 'z', 'datatype': 'INT32', 'shape': [-1]}]}
        """);
    assertThat(client.post("/v2/repository/index", "{}").ok())
        .contains(Client.JSON.readTree("{'name': 'model', 'version': '1', 'state': 'READY'}"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"[1, 2]", "[[1, 2]]"})
  void answersJsonWithFlatNumbers(String data) {
    assertJson(
        client.post(
            MODEL + "/infer",
            "{'id': '42', 'parameters': {'by': 60}, 'outputs': [{'name': 'y'}], 'inputs': [{'name': 'x', 'shape': [1, 2], 'datatype': 'INT32', 'data': %s}]}"
                .formatted(data)),
        "{'model_name': 'model', 'model_version': '1', 'id': '42', 'outputs': [{'name': 'y', 'datatype': 'INT64', 'shape': [1, 2], 'data': [%d, %d]}]}"
            .formatted(1L << 60, 2L << 60));
  }

  @Test
  void mixesBinaryTensorsAndJson() {
    byte[] json =
        """
        {"parameters": {"binary_data_output": true},
         "inputs": [{"name": "x", "shape": [1, 2], "datatype": "INT32", "parameters": {"binary_data_size": 8}}],
         "outputs": [{"name": "y", "parameters": {"binary_data": false}}, {"name": "z"}]}
        """
            .getBytes(UTF_8);
    byte[] body = Samples.buffer(json.length + 8).put(json).put(Samples.ints(3, 4)).array();
    Client binary = client.with(JSON_LENGTH, "" + json.length);

    Answer answer =
        binary.post(MODEL + "/versions/1/infer", "application/octet-stream", body).expect(200);

    int length = Integer.parseInt(answer.header(JSON_LENGTH));
    JsonNode outputs = Client.JSON.readTree(answer.bytes(), 0, length).get("outputs");
    assertThat(outputs.at("/0/data").toString()).isEqualTo("[6,8]");
    assertThat(outputs.at("/1/parameters/binary_data_size").asInt()).isEqualTo(8);
    assertThat(Samples.ints(Arrays.copyOfRange(answer.bytes(), length, answer.bytes().length)))
        .containsExactly(-3, -4);
    assertError(
        binary.post(
            MODEL + "/infer", "application/octet-stream", Arrays.copyOf(body, body.length - 1)),
        400,
        "the body has 7 more");
    assertError(
        binary.post(
            MODEL + "/infer", "application/octet-stream", Arrays.copyOf(body, body.length + 1)),
        400,
        "1 bytes beyond");
  }

  private static void assertError(Answer answer, int status, String words) {
    assertThat(answer.expect(status).json().propertyNames()).containsExactly("error");
    assertThat(answer.json().get("error").asString()).contains(words);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'shape': [1, 2], 'datatype': 'FP32', 'data': [1, 2] | dtype int32
          'shape': [2], 'datatype': 'INT32', 'data': [1, 2] | of rank 2
          'shape': [2, 2], 'datatype': 'INT32', 'data': [1, 2] | needs 4
          'shape': [1, 2], 'datatype': 'BYTES', 'data': [1, 2] | Unknown datatype
          'shape': [1, 2], 'datatype': 'INT32' | either 'data'
          'shape': [1, 2], 'datatype': 'INT32', 'data': [1, 'N'] | no number
          """)
  void errorsHaveTheProtocolsShape(String input, String words) {
    assertError(
        client.post(MODEL + "/infer", "{'inputs': [{'name': 'x', " + input + "}]}"), 400, words);
  }

  @Test
  void anInputCannotComeAsAParameterAndSoNameAResidentBuffer() {
    assertError(
        client.post(MODEL + "/infer", "{'parameters': {'x': {'buffer': 'buf-1'}}}"),
        400,
        "is no param");
  }

  @Test
  void anUnknownModelIsNotFound() {
    assertError(client.get("/v2/models/nothing/ready"), 404, "'nothing'");
    assertError(client.post(MODEL + "/versions/9/infer", "{}"), 404, "version '9'");
  }
}
