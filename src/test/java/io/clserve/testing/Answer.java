package io.clserve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** An HTTP answer. */
public final class Answer {
  private final HttpResponse<byte[]> response;

  Answer(HttpResponse<byte[]> response) {
    this.response = response;
  }

  public int status() {
    return response.statusCode();
  }

  public byte[] bytes() {
    return response.body();
  }

  public String text() {
    return new String(bytes(), UTF_8);
  }

  public String header(String name) {
    return String.join(", ", response.headers().allValues(name));
  }

  public JsonNode json() {
    return Client.JSON.readTree(bytes());
  }

  public Answer expect(int status) {
    assertThat(status()).as("%s", this).isEqualTo(status);
    return this;
  }

  public JsonNode ok() {
    return expect(200).json();
  }

  /** The id of what was created or accepted. */
  public String id() {
    assertThat(status()).as("%s", this).isBetween(200, 202);
    return json().get("id").asString();
  }

  /** An output's data, as compact JSON. */
  public String data(String output) {
    return ok().get("outputs").path(output).path("data").toString();
  }

  /** An output's data, flat. */
  public double[] numbers(String output) {
    return flatten(ok().get("outputs").get(output).get("data"))
        .mapToDouble(JsonNode::asDouble)
        .toArray();
  }

  public static Stream<JsonNode> flatten(JsonNode data) {
    return data.isArray() ? data.valueStream().flatMap(Answer::flatten) : Stream.of(data);
  }

  public List<String> warnings() {
    return ok().get("warnings").valueStream().map(JsonNode::asString).toList();
  }

  /** Asserts that it is this problem, with all these words in its detail. */
  public JsonNode problem(int status, String code, String... words) {
    JsonNode problem = expect(status).json();
    assertThat(problem.get("code").asString()).as("%s", this).isEqualTo(code);
    assertThat(problem.get("status").asInt()).isEqualTo(status);
    for (String word : words) {
      assertThat(problem.get("detail").asString()).contains(word);
    }
    return problem;
  }

  public void badArgument(String name, String... words) {
    assertThat(problem(422, "invalid-argument", words).path("argument").asString()).isEqualTo(name);
  }

  @Override
  public String toString() {
    return status() + " " + new String(bytes(), 0, Math.min(bytes().length, 1500), UTF_8);
  }
}
