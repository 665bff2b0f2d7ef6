package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Under TLS, large bodies must not take the way past Tomcat's streams. */
class TlsTest {
  private static final String KEYTOOL = System.getProperty("java.home") + "/bin/keytool";

  @TempDir private Path folder;

  private String curl(String... arguments) throws Exception {
    return Tool.run(
        "",
        Stream.concat(
                Stream.of(
                    "curl", "-sS", "--fail-with-body", "--noproxy", "*", "--cacert", file("cert")),
                Stream.of(arguments))
            .toArray(String[]::new));
  }

  private void keytool(String... arguments) throws Exception {
    Tool.run(
        "",
        Stream.concat(
                Stream.of(KEYTOOL, "-storepass", "secret", "-keystore", file("keys")),
                Stream.of(arguments))
            .toArray(String[]::new));
  }

  private String file(String name) {
    return folder.resolve(name).toString();
  }

  @Test
  void bodiesArriveWholeAndAHangUpIsSeen() throws Exception {
    keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=clserve", "-ext", "san=ip:127.0.0.1");
    keytool("-exportcert", "-rfc", "-file", file("cert"));
    var bytes = new byte[3_000_001];
    new Random(1).nextBytes(bytes);
    Files.write(folder.resolve("up"), bytes);

    try (Server server =
        Server.launch(
            Map.of(),
            "server.ssl.key-store=" + file("keys"),
            "server.ssl.key-store-password=secret")) {
      String base = server.client().base().replace("http:", "https:");
      assertThat(
              curl(
                  base + "/v1/executions",
                  "-d",
                  Client.request(Kernels.ADD, "'global': 2, 'args': [[1, 2], 40]")))
          .contains("[41,42]");

      String created =
          curl(
              base + "/v1/buffers",
              "-H",
              "Content-Type: application/octet-stream",
              "--data-binary",
              "@" + file("up"));
      curl(
          base + "/v1/buffers/" + Client.JSON.readTree(created).get("id").asString() + "/data",
          "-o",
          file("down"));
      assertThat(folder.resolve("down")).hasBinaryContent(bytes);

      String endless =
          Client.request(Kernels.ENDLESS, "'global': 1, 'args': [[0]], 'timeoutMs': 600000");
      Tool.refusal(
          "",
          "curl",
          "--noproxy",
          "*",
          "--cacert",
          file("cert"),
          "--max-time",
          "2",
          base + "/v1/executions",
          "-d",
          endless);
      await().atMost(Server.PATIENCE).until(() -> server.log().contains("ClientHungUp"));
    }
  }
}
