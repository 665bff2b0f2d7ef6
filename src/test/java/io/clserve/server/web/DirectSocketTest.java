package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Server;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large bodies bypass Tomcat's streams, which must still find each next request. */
class DirectSocketTest {
  private static final Pattern LENGTH = Pattern.compile("(?i)content-length: (\\d+)");

  private final Client client = Server.shared().client();

  @ParameterizedTest
  @ValueSource(ints = {65_535, 65_536, 65_537, 1_048_577, 20_000_003})
  void requestsSentBackToBackKeepTheirBounds(int size) throws Exception {
    String id = client.post("/v1/buffers", "{'bytes': " + size + "}").id();
    String rest = " /v1/buffers/" + id + "/data HTTP/1.1\r\nHost: localhost\r\n";
    var requests = new ByteArrayOutputStream();
    List<byte[]> contents = new ArrayList<>();
    for (int round = 0; round < 2; round++) {
      contents.add(new byte[size]);
      new Random(round).nextBytes(contents.getLast());
      requests.write(("PUT" + rest + "Content-Length: " + size + "\r\n\r\n").getBytes(ISO_8859_1));
      requests.write(contents.getLast());
      requests.write(("HEAD" + rest + "\r\nGET" + rest + "\r\n").getBytes(ISO_8859_1));
    }

    try (var sender = Executors.newSingleThreadExecutor();
        Socket socket = client.raw("")) {
      var sent =
          sender.submit(
              () -> {
                requests.writeTo(socket.getOutputStream());
                return null;
              });
      var answers = new BufferedInputStream(socket.getInputStream());
      for (byte[] content : contents) {
        assertThat(head(answers)).startsWith("HTTP/1.1 204");
        assertThat(head(answers)).startsWith("HTTP/1.1 200");
        assertThat(LENGTH.matcher(head(answers)).results().map(found -> found.group(1)))
            .containsExactly(Integer.toString(size));
        assertThat(answers.readNBytes(size)).isEqualTo(content);
      }
      sent.get();
    }
    client.delete("/v1/buffers/" + id).expect(204);
  }

  private static String head(InputStream in) throws IOException {
    var text = new StringBuilder();
    while (!text.toString().endsWith("\r\n\r\n")) {
      int next = in.read();
      assertThat(next).as("after %s", text).isNotNegative();
      text.append((char) next);
    }
    return text.toString();
  }
}
