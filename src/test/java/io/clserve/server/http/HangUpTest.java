package io.clserve.server.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call ends when its client is gone, and only then. */
class HangUpTest {
  private static final String FOR_EVER = "'global': 1, 'args': [[0]], 'timeoutMs': 600000";

  private final Server server = Server.shared();
  private final Client client = server.client();

  @AfterEach
  void nothingIsLeftBehind() {
    Server.awaitNothingReserved(client);
    Kernels.assertWorks(client);
  }

  private static String readAll(Socket socket) throws IOException {
    return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
  }

  @ParameterizedTest
  @ValueSource(strings = {"executions", "sweeps"})
  void aRunningCallIsStopped(String route) throws IOException {
    String execution = Client.request(Kernels.ENDLESS, FOR_EVER);
    ProcessHandle worker;
    try (Socket _ =
        client
            .with("X-Request-Id", "left-" + route)
            .startPost(
                "/v1/" + route,
                route.equals("sweeps") ? "{\"execution\": " + execution + "}" : execution)) {
      worker = Server.awaitSpinning(client);
    }

    await().atMost(Server.PATIENCE).until(() -> !worker.isAlive());
    await()
        .atMost(Server.PATIENCE)
        .until(() -> server.log().contains("broken off requestId=\"left-" + route));
    assertThat(server.log()).doesNotContain("failed requestId=\"left-" + route);
  }

  @Test
  void callsThatWaitAreDropped() throws IOException {
    // A buffer's operations take turns, so the second call waits for the first.
    String id = client.post("/v1/buffers", "{'dtype': 'int32', 'data': [0]}").id();
    String onIt = "'global': 1, 'timeoutMs': 600000, 'args': [{'buffer': '" + id + "'}%s]";
    String job =
        client
            .async()
            .run(Kernels.ENDLESS.replace("global int", "global const int"), onIt.formatted(""))
            .id();
    client
        .with("X-Request-Id", "left-waiting")
        .startPost("/v1/executions", Client.request(Kernels.ADD, onIt.formatted(", 1")))
        .close();

    await()
        .atMost(Server.PATIENCE)
        .until(() -> server.log().contains("broken off requestId=\"left-waiting"));
    client.delete("/v1/jobs/" + job).expect(204);

    assertThat(client.get("/v1/buffers/" + id + "/data").bytes()).isEqualTo(Samples.ints(0));
    client.delete("/v1/buffers/" + id).expect(204);
  }

  @Test
  void aClientThatHasOnlyStoppedSendingGetsItsAnswer() throws IOException {
    // Long enough for all the bytes that can be sent early.
    try (Socket socket =
        client.startPost(
            "/v1/executions",
            Client.request(Kernels.ENDLESS, FOR_EVER.replace("600000", "3500")))) {
      socket.shutdownOutput();

      assertThat(readAll(socket)).startsWith("HTTP/1.1 422").contains("kernel-timeout");
    }
  }

  @Test
  void aNextRequestSurvivesTheProbes() throws IOException {
    try (Socket socket =
        client.startPost(
            "/v1/executions",
            Client.request(Kernels.ENDLESS, FOR_EVER.replace("600000", "1500")))) {
      await()
          .atMost(Server.PATIENCE)
          .until(
              () ->
                  !Server.workers(client, "busy").isEmpty()
                      || socket.getInputStream().available() > 0);
      socket
          .getOutputStream()
          .write(
              "GET /v1/jobs HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
                  .getBytes(StandardCharsets.UTF_8));

      assertThat(readAll(socket)).startsWith("HTTP/1.1 422").contains("HTTP/1.1 200");
    }
  }
}
