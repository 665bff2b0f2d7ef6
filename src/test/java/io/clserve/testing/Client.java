package io.clserve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.json.JsonMapper;

/** Calls a server over real HTTP. JSON given to it as text may use single quotes. */
public record Client(String base, Map<String, String> headers) {
  public static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(
              JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
          .build();

  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public Client(String base) {
    this(base, Map.of());
  }

  public Client with(String header, String value) {
    var more = new HashMap<>(headers);
    more.put(header, value);
    return new Client(base, more);
  }

  public Client key(String key) {
    return with("Authorization", "Bearer " + key);
  }

  public Client accept(String type) {
    return with("Accept", type);
  }

  public Client async() {
    return with("Prefer", "respond-async");
  }

  public Answer get(String path) {
    return send("GET", path, HttpRequest.BodyPublishers.noBody());
  }

  public Answer delete(String path) {
    return send("DELETE", path, HttpRequest.BodyPublishers.noBody());
  }

  public Answer put(String path, byte[] body) {
    return with("Content-Type", "application/octet-stream")
        .send("PUT", path, HttpRequest.BodyPublishers.ofByteArray(body));
  }

  public Answer put(String path, String type, byte[] body) {
    return with("Content-Type", type)
        .send("PUT", path, HttpRequest.BodyPublishers.ofByteArray(body));
  }

  /**
   * Publishes a source with the other fields of its execution and of the function, without braces.
   */
  public Answer publish(String name, String source, String execution, String fields) {
    return put(
        "/v1/functions/" + name,
        "application/json",
        function(source, execution, fields).getBytes(UTF_8));
  }

  public static String function(String source, String execution, String fields) {
    return "{\"execution\": " + request(source, execution) + ", " + fields.replace('\'', '"') + "}";
  }

  /** Calls a function with the fields of a call, given without their braces. */
  public Answer call(String name, String fields) {
    return post("/v1/functions/" + name, "{" + fields + "}");
  }

  public Answer post(String path, String type, byte[] body) {
    return with("Content-Type", type)
        .send("POST", path, HttpRequest.BodyPublishers.ofByteArray(body));
  }

  public Answer post(String path, String json) {
    return post(path, "application/json", json.replace('\'', '"').getBytes(UTF_8));
  }

  public Answer post(String path, Form form) {
    return post(path, Form.TYPE, form.bytes());
  }

  /** Runs a source with the other fields of a request, given without their braces. */
  public Answer run(String source, String fields) {
    return post("/v1/executions", "application/json", request(source, fields).getBytes(UTF_8));
  }

  public Answer run(Form form) {
    return post("/v1/executions", form);
  }

  public static String request(String source, String fields) {
    return "{\"source\": "
        + JSON.writeValueAsString(source)
        + ", "
        + fields.replace('\'', '"')
        + "}";
  }

  public Answer send(String method, String path, HttpRequest.BodyPublisher body) {
    var request =
        HttpRequest.newBuilder(URI.create(base + path))
            .method(method, body)
            .timeout(Duration.ofMinutes(3));
    headers.forEach(request::header);
    try {
      var answer = new Answer(HTTP.send(request.build(), HttpResponse.BodyHandlers.ofByteArray()));
      Contract.check(method, path, answer);
      return answer;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Sends a request line and headers just as given, and returns all that comes back. */
  public String exchange(String head) {
    try (Socket socket = raw(head + "\r\nConnection: close\r\n\r\n")) {
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Posts JSON on a connection of its own, and leaves the answer unread. */
  public Socket startPost(String path, String json) throws IOException {
    var head = new StringBuilder("POST " + path + " HTTP/1.1\r\nHost: localhost\r\n");
    headers.forEach((name, value) -> head.append(name + ": " + value + "\r\n"));
    return raw(head + "Content-Length: " + json.getBytes(UTF_8).length + "\r\n\r\n" + json);
  }

  /** Opens a connection and sends text on it, for what a well-behaved client cannot do. */
  public Socket raw(String text) throws IOException {
    var socket = new Socket(InetAddress.getLoopbackAddress(), URI.create(base).getPort());
    socket.setSoTimeout(60_000);
    socket.getOutputStream().write(text.getBytes(UTF_8));
    return socket;
  }
}
