package io.clserve.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** What never becomes a whole request is still refused with a problem, and counted. */
class BrokenRequestsTest {
  private static final String HOST = "\r\nHost: localhost";

  private final Client client = Server.shared().client();

  private double failures(String code) {
    String series = "clserve_request_failures_total{code=\"" + code + "\"} ";
    return client
        .get("/actuator/prometheus")
        .text()
        .lines()
        .filter(line -> line.startsWith(series))
        .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
        .sum();
  }

  private void assertRefused(String request, int status, String code, String word)
      throws IOException {
    double before = failures(code);
    try (Socket socket = client.raw(request)) {
      socket.shutdownOutput();
      String[] answer =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);

      assertThat(answer[0])
          .startsWith("HTTP/1.1 " + status)
          .contains("application/problem+json", "X-Request-Id");
      JsonNode problem = Client.JSON.readTree(answer[1]);
      assertThat(problem.get("code").asString()).isEqualTo(code);
      assertThat(problem.get("detail").asString()).contains(word);
    }
    assertThat(failures(code)).isEqualTo(before + 1);
  }

  @ParameterizedTest
  @CsvSource({
    "GET /v1/%zz HTTP/1.1, 400, invalid-request, URI",
    "GET /v1/a%2fb HTTP/1.1, 400, invalid-request, URI",
    "GET /v1/a|b HTTP/1.1, 400, invalid-request, character",
    "GET /../x HTTP/1.1, 400, invalid-request, URI",
    "G@T /v1/devices HTTP/1.1, 400, invalid-request, method",
    "GET /v1/devices HTTP/3.0, 400, invalid-request, Version",
    "TRACE /v1/devices HTTP/1.1, 405, method-not-allowed, TRACE"
  })
  void aBadRequestLine(String line, int status, String code, String word) throws IOException {
    assertRefused(line + HOST + "\r\n\r\n", status, code, word);
  }

  @Test
  void aBadOrOversizedHead() throws IOException {
    String large = "x".repeat(20_000);
    String get = "GET /v1/devices HTTP/1.1";
    assertRefused(
        get + HOST + "\r\nX-Large: " + large + "\r\n\r\n", 413, "too-large", "header-size");
    assertRefused("GET /" + large + " HTTP/1.1" + HOST + "\r\n\r\n", 413, "too-large", "URL");
    assertRefused(get + HOST + "\r\nno colon\r\n\r\n", 400, "invalid-request", "header");
    assertRefused(get + "\r\n\r\n", 400, "invalid-request", "Host");
    assertRefused(
        get + HOST + "\r\nTransfer-Encoding: gzip\r\n\r\n",
        400,
        "invalid-request",
        "Transfer-Encoding");
  }

  @ParameterizedTest
  @ValueSource(strings = {"executions", "sweeps", "programs", "buffers"})
  void anUploadThatIsCutShort(String route) throws IOException {
    String head = "POST /v1/" + route + " HTTP/1.1" + HOST;
    for (String rest :
        List.of(
            "Content-Length: 100\r\n\r\n{",
            "Content-Length: 1000000\r\n\r\n{",
            "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n",
            "Transfer-Encoding: chunked\r\n\r\nzz\r\n")) {
      assertRefused(head + "\r\n" + rest, 400, "invalid-request", "cut short");
    }
    Server.awaitNothingReserved(client);
  }

  private static String form() {
    return new String(
        new Form()
            .field("source", Kernels.ADD)
            .field("global", "1")
            .field("args", "[[1], 2]")
            .field("encoding", "flat")
            .bytes(),
        UTF_8);
  }

  private Answer run(String form) {
    return client.post("/v1/executions", Form.TYPE, form.getBytes(UTF_8));
  }

  @Test
  void aFormRunsOnlyOnceItsClosingBoundaryHasCome() {
    String form = form().stripTrailing();

    for (int length = form.indexOf("[[1], 2]"); length < form.length(); length++) {
      run(form.substring(0, length)).problem(400, "invalid-request", "cut short");
    }
    assertThat(run(form).data("v")).isEqualTo("[3]");
  }

  @Test
  void noPartOfAFormIsSilentlySkipped() {
    String last = "\r\nContent-Disposition: form-data; name=\"encoding\"";

    run(form().replace(last, "x" + last)).problem(400, "invalid-request", "boundary");
    run(form().replace(last, "\r\nContent-Type: text/plain"))
        .problem(400, "invalid-request", "part 4");
    run(form().replace("encoding", "n".repeat(9000))).problem(413, "too-large", "8192");
  }
}
