package io.clserve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import tools.jackson.databind.JsonNode;

/** The real server in a process of its own, on PoCL, with a heap of 256 MiB. */
public final class Server implements AutoCloseable {
  public static final Duration PATIENCE = Duration.ofMinutes(2);
  public static final String JAVA = System.getProperty("java.home") + "/bin/java";

  // Spring logs "Started" before the server counts as live. The welcome comes after.
  private static final Pattern WELCOME = Pattern.compile("Try: curl|Not ready\\. ");
  // scripts/test names a file of options, which start the jar from an archive of its classes.
  private static final List<String> CLASSES =
      System.getProperty("server.options") != null
          ? List.of("@" + System.getProperty("server.options"))
          : List.of("-cp", System.getProperty("java.class.path"));
  private static final Path POCL = pocl();
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(
          Integer.getInteger("first.port", 20_000) + 2000 * Integer.getInteger("fork", 0));
  private static Server shared;

  private final Path folder;
  private final Process process;
  private final Client client;

  private Server(List<String> wrapper, Map<String, String> environment, List<String> settings)
      throws IOException {
    folder = Files.createTempDirectory("clserve-test-");
    int port = freePort();
    var byName = new LinkedHashMap<String, String>();
    Stream.concat(
            Stream.of(
                "server.port=" + port,
                "clserve.data-dir=" + dataDir(),
                "clserve.work-dir=" + folder,
                "clserve.warm-up=0s"),
            settings.stream())
        .forEach(setting -> byName.put(setting.replaceFirst("=.*", ""), "--" + setting));
    var command =
        new ArrayList<>(
            List.of(
                JAVA,
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED"));
    command.addAll(CLASSES);
    command.add("io.clserve.Clserve");
    command.addAll(0, wrapper);
    command.addAll(byName.values());
    var builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile());
    builder.environment().remove("OCL_ICD_FILENAMES");
    builder.environment().put("OCL_ICD_VENDORS", POCL.toString());
    // PoCL then compiles no kernel again for each local size. The Python checks keep its default.
    builder.environment().put("POCL_WORK_GROUP_SPECIALIZATION", "0");
    builder.environment().putAll(environment);
    process = builder.start();
    client = new Client("http://127.0.0.1:" + byName.get("server.port").replaceFirst(".*=", ""));
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  /** One server with the default settings, for all tests that leave it as they found it. */
  public static synchronized Server shared() {
    if (shared == null) {
      shared = start();
    }
    return shared;
  }

  /**
   * Starts a server with settings such as {@code clserve.limits.jobs=2}, and waits until it is
   * ready.
   */
  public static Server start(String... settings) {
    return launch(Map.of(), settings).awaitReady();
  }

  /** Starts a server, and waits only until it is live or has ended. */
  public static Server launch(Map<String, String> environment, String... settings) {
    return launch(List.of(), environment, settings);
  }

  /** The same, under a command that ends by becoming the server. */
  public static Server launch(
      List<String> wrapper, Map<String, String> environment, String... settings) {
    try {
      var server = new Server(wrapper, environment, List.of(settings));
      await()
          .atMost(PATIENCE)
          .until(() -> WELCOME.matcher(server.log()).find() || !server.process.isAlive());
      return server;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Server awaitReady() {
    assertThat(process.isAlive()).as(this::log).isTrue();
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              Answer readiness = client.get("/actuator/health/readiness");
              if (readiness.text().contains("No OpenCL device")) {
                throw new IllegalStateException("The tests need PoCL: " + readiness);
              }
              readiness.expect(200);
            });
    return this;
  }

  /** One of a range that neither the kernel nor another test process hands out. */
  public static int freePort() throws IOException {
    for (int tries = 1; ; tries++) {
      try (var socket =
          new ServerSocket(NEXT_PORT.getAndIncrement(), 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (BindException e) {
        if (tries == 100) {
          throw e;
        }
      }
    }
  }

  /**
   * The file that registers PoCL. The tests use it alone, so that they give the same on a machine
   * with a GPU.
   */
  public static Path pocl() {
    return Stream.ofNullable(
            new File("/etc/OpenCL/vendors").listFiles((_, name) -> name.contains("pocl")))
        .flatMap(Arrays::stream)
        .map(File::toPath)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "The tests need PoCL: install pocl-opencl-icd, or run scripts/test"));
  }

  public Client client() {
    return client;
  }

  public Process process() {
    return process;
  }

  public Path dataDir() {
    return folder.resolve("data");
  }

  public String log() {
    try {
      return new String(Files.readAllBytes(folder.resolve("log")), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits until one of the server's threads is in all these methods, the innermost first. */
  public void awaitThreadIn(String... methods) {
    Path dump = folder.resolve("threads");
    String[] jcmd = {
      System.getProperty("java.home") + "/bin/jcmd",
      "" + process.pid(),
      "Thread.dump_to_file",
      "-overwrite",
      dump.toString()
    };
    var stack = Pattern.compile(String.join("(?:.*\\n +at )+?.*", methods));
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              Tool.run("", jcmd);
              assertThat(Files.readString(dump)).containsPattern(stack);
            });
  }

  /** The workers whose role or state is this word, as a client that may see the pool is told. */
  public static List<ProcessHandle> workers(Client client, String word) {
    return client
        .get("/actuator/pool")
        .ok()
        .get("workers")
        .valueStream()
        .filter(
            worker ->
                word.equals(worker.path("role").asString(""))
                    || word.equals(worker.get("state").asString()))
        .flatMap(worker -> ProcessHandle.of(worker.get("pid").asLong()).stream())
        .toList();
  }

  /**
   * Waits until a busy worker has computed for longer than loading a program takes, and so is
   * inside its kernel.
   */
  public static ProcessHandle awaitSpinning(Client client) {
    return awaitSpinning(client, "busy");
  }

  /** The same for a worker in any state. */
  public static ProcessHandle awaitSpinning(Client client, String state) {
    ProcessHandle worker =
        await()
            .atMost(PATIENCE)
            .until(() -> workers(client, state), busy -> !busy.isEmpty())
            .getFirst();
    Duration enough = worker.info().totalCpuDuration().orElseThrow().plusMillis(1500);
    await()
        .atMost(PATIENCE)
        .until(() -> worker.info().totalCpuDuration().orElseThrow().compareTo(enough) > 0);
    return worker;
  }

  /** Waits until no request holds shared memory. */
  public static void awaitNothingReserved(Client client) {
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              JsonNode reserved = client.get("/actuator/pool").ok().get("reservedBytes");
              assertThat(reserved.get("bodies").asLong() + reserved.get("results").asLong())
                  .isZero();
            });
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    FileUtils.deleteQuietly(folder.toFile());
  }
}
