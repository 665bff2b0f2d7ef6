package io.clserve.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import tools.jackson.databind.JsonNode;

/** The image, as docker run starts it. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ImageIT {
  private static GenericContainer<?> container;
  private static Client client;

  @BeforeAll
  static void start() throws IOException {
    int port = Server.freePort();
    // The tests' own engine has no bridge.
    container =
        Containers.lockedDown("host")
            .withEnv("SERVER_ADDRESS", "127.0.0.1")
            .withEnv("SERVER_PORT", Integer.toString(port))
            .withEnv("CLSERVE_AUTH_KEYS_ALICE", "key-of-alice")
            .waitingFor(Wait.forHealthcheck().withStartupTimeout(Containers.STARTUP));
    container.start();
    client = new Client("http://127.0.0.1:" + port).key("key-of-alice");
  }

  @AfterAll
  static void stop() {
    container.close();
  }

  @Test
  void runsAKernelWithoutRootOrAWritableRoot() throws Exception {
    Kernels.assertWorks(client);

    assertThat(container.execInContainer("id", "-u").getStdout()).isEqualTo("10001\n");
    assertThat(container.execInContainer("touch", "/opt/file").getStderr()).contains("Read-only");
    new Client(client.base()).get("/v1/devices").problem(401, "unauthorized");
  }

  @Test
  void theServerAndItsWorkersStartFromAheadOfTimeCaches() throws Exception {
    assertThat(container.execInContainer("sh", "-c", "cat /proc/[0-9]*/maps").getStdout())
        .contains("server.aot", "worker.aot");
  }

  @Test
  void survivesAKernelThatCrashes() {
    client.run(Kernels.CRASH, "'global': 1, 'args': {'v': [0]}").problem(422, "kernel-crashed");

    Kernels.assertWorks(client);
  }

  @Test
  void confinesKernels() {
    assertThat(client.get("/actuator/info").ok().at("/confinement/missing").toString())
        .isEqualTo("[]");
    JsonNode refused =
        client
            .run("#include \"/etc/passwd\"\n" + Kernels.ADD, "'global': 1")
            .problem(422, "build-failed");
    assertThat(refused.get("log").asString()).contains("/etc/passwd").doesNotContain("root:");
  }

  @Test
  void checksAKernelOnTheSimulator() {
    JsonNode answer =
        client.run(Kernels.CRASH, "'global': 1, 'args': {'v': [0]}, 'check': true").ok();

    assertThat(answer.at("/findings/0/kind").asString()).isEqualTo("invalid-write");
  }

  /** GKE mounts the driver there, and does not tell the dynamic linker. */
  @Test
  void looksForNvidiasLibrariesWhereGkeMountsThem() throws Exception {
    String search =
        container
            .execInContainer("env", "LD_DEBUG=libs", "LD_PRELOAD=libnvidia-opencl.so.1", "true")
            .getStderr();

    assertThat(search).contains("trying file=/usr/local/nvidia/lib64/libnvidia-opencl.so.1");
  }

  @Test
  void servesTheConsoleWithItsExamples() throws IOException {
    assertThat(client.get("/examples/saxpy.cl").expect(200).text())
        .isEqualTo(Files.readString(Path.of("examples/saxpy.cl")));
    client.get("/vendor/ace/ace.js").expect(200);
  }

  @Test
  void theTrimmedRuntimeReadsJpegAndWritesPng() throws IOException {
    var jpeg = new ByteArrayOutputStream();
    ImageIO.write(new BufferedImage(3, 2, BufferedImage.TYPE_INT_RGB), "jpeg", jpeg);
    Form form =
        new Form()
            .field("source", "kernel void red(global uchar* v) { v[3 * get_global_id(0)] = 200; }")
            .field("global", "6")
            .file("arg.v", "black.jpg", jpeg.toByteArray());

    byte[] png = client.accept("image/png").run(form).expect(200).bytes();

    assertThat(ImageIO.read(new ByteArrayInputStream(png)).getRGB(2, 1)).isEqualTo(0xffc80000);
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void finishesAcceptedWorkAndStopsCleanly() {
    String job =
        client
            .async()
            .run(Kernels.ENDLESS, "'global': 1, 'args': {'v': [0]}, 'timeoutMs': 3000")
            .id();
    var stopped =
        CompletableFuture.runAsync(
            () ->
                container
                    .getDockerClient()
                    .stopContainerCmd(container.getContainerId())
                    .withTimeout(120)
                    .exec());

    // Its own time limit ends it, and not the shutdown.
    assertThat(client.get("/v1/jobs/" + job + "?waitMs=60000").ok().at("/error/code").asString())
        .isEqualTo("kernel-timeout");
    stopped.join();
    assertThat(container.getCurrentContainerInfo().getState().getExitCodeLong()).isZero();
    assertThat(container.getLogs()).doesNotContain("ERROR", "Exception");
  }
}
