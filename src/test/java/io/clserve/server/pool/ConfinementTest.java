package io.clserve.server.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.server.process.Driver;
import io.clserve.server.process.Sandbox;
import io.clserve.server.settings.Settings;
import io.clserve.shared.confinement.Launcher;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.model.Ids;
import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/** Runs a small program in a worker's place, under the server's own launcher and policy. */
class ConfinementTest {
  private static final boolean IS_ROOT =
      ProcessHandle.current().info().user().orElse("").equals("root");
  private static final int ATTEMPTS = 20;

  /** Where the tests do not run as root, root is that of a user namespace. */
  enum User {
    ROOT(IS_ROOT ? "env" : "unshare --map-root-user"),
    ORDINARY(IS_ROOT ? "setpriv --reuid=65534 --regid=65534 --clear-groups" : "env");

    private final String wrapper;

    User(String wrapper) {
      this.wrapper = wrapper;
    }

    ProcessBuilder running(List<String> command) {
      var whole = new ArrayList<>(List.of(wrapper.split(" ", -1)));
      whole.addAll(command);
      return new ProcessBuilder(whole).redirectErrorStream(true);
    }
  }

  @TempDir Path folder;
  private Path outside;
  private Process bystander;
  private int landlockAbi = 6;

  @AfterEach
  void endBystander() {
    if (bystander != null) {
      bystander.destroyForcibly();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "ROOT, 1",
    "ORDINARY, 1",
    "ROOT, 2",
    "ORDINARY, 3",
    "ROOT, 4",
    "ORDINARY, 5",
    "ROOT, 6",
    "ORDINARY, 6"
  })
  void aConfinedProcessReachesNothingButItsOwnFolder(User user, int abi) throws Exception {
    landlockAbi = abi;
    Map<String, String> outcomes = attempts(user, "required");

    assertThat(outcomes)
        .hasSize(ATTEMPTS)
        .allSatisfy((what, outcome) -> assertThat(outcome).as(what).isEqualTo("refused"));
    assertThat(outside.resolve("secret")).hasContent("planted");
    assertThat(folder.resolve("classes/planted")).hasContent("planted");
    assertThat(outside.resolve("new")).doesNotExist();
    assertThat(bystander.isAlive()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void withConfinementOffEachOfThoseAttemptsSucceeds(User user) throws Exception {
    Map<String, String> outcomes = attempts(user, "off");

    assertThat(outcomes)
        .hasSize(ATTEMPTS)
        .allSatisfy((what, outcome) -> assertThat(outcome).as(what).isEqualTo("allowed"));
    assertThat(outside.resolve("secret")).doesNotExist();
    assertThat(bystander.waitFor()).isEqualTo(128 + 15);
  }

  @ParameterizedTest
  @EnumSource
  void aConfinedProcessHasNoCapabilityAndCanGainNone(User user) throws Exception {
    prepare();

    String status = launch(user, "required", List.of("/bin/cat", "/proc/self/status"));

    assertThat(status)
        .containsPattern("CapPrm:\\s+0+\n")
        .containsPattern("NoNewPrivs:\\s+1\n")
        .containsPattern("Uid:\\s+" + (user == User.ROOT ? "0\\s" : "[1-9]"));
  }

  private Map<String, String> attempts(User user, String mode) throws Exception {
    prepare();
    String program = folder.resolve("scratch/confined").toString();
    Tool.run("", "cc", "-o", program, "src/test/resources/confined.c");
    bystander = user.running(List.of("sh", "-c", "echo; exec sleep 600")).start();
    assertThat(bystander.getInputStream().read()).isEqualTo('\n');
    try (var tcp = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        var unix = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      unix.bind(UnixDomainSocketAddress.of(outside.resolve("socket")));
      String output =
          launch(
              user,
              mode,
              List.of(program, outside.toString(), "" + tcp.getLocalPort(), "" + bystander.pid()));
      var outcomes =
          new HashMap<>(
              output
                  .lines()
                  .map(line -> line.split("=", -1))
                  .collect(toMap(pair -> pair[0], pair -> pair[1])));
      assertThat(outcomes.remove("own-folder")).isEqualTo("allowed");
      return outcomes;
    }
  }

  /** The launcher's classes are copied, since another user may not reach the project. */
  private void prepare() throws Exception {
    outside = Files.createDirectory(folder.resolve("outside"));
    Files.writeString(outside.resolve("secret"), "planted");
    Files.createDirectory(folder.resolve("scratch"));
    Path classes =
        Path.of(Launcher.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Tool.run("", "cp", "-r", classes.toString(), folder.resolve("classes").toString());
    Files.writeString(folder.resolve("classes/planted"), "planted");
  }

  private String launch(User user, String mode, List<String> command) throws Exception {
    String java = Server.JAVA;
    if (IS_ROOT && user == User.ORDINARY) {
      if (user.running(List.of("test", "-x", java)).start().waitFor() != 0) {
        // The JDK is in root's home.
        Tool.run("", "cp", "-rL", Sandbox.JAVA_HOME.toString(), folder.resolve("jdk").toString());
        java = folder.resolve("jdk/bin/java").toString();
      }
      // The user owns all that it tries, so only the confinement can be what refuses.
      Tool.run("", "chown", "-R", "65534:65534", folder.toString());
    }
    Path scratch = folder.resolve("scratch");
    Settings settings =
        new Binder(
                new MapConfigurationPropertySource(
                    Map.of(
                        "clserve.confinement.mode",
                        mode,
                        "clserve.confinement.landlock-abi",
                        landlockAbi,
                        "clserve.data-dir",
                        folder.resolve("data").toString(),
                        "clserve.confinement.readable",
                        folder.resolve("classes").toString())))
            .bindOrCreate("clserve", Settings.class);
    String control = "clserve-test-" + Ids.randomHex(16);
    var whole =
        new ArrayList<>(
            List.of(
                java,
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                "../classes",
                Launcher.class.getName()));
    whole.addAll(
        Launcher.arguments(
            control, new Sandbox(settings).policy(new Driver(null), scratch), command));
    try (var _ = UnixSocket.listen(control)) {
      Process process = user.running(whole).directory(scratch.toFile()).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.waitFor()).as(output).isZero();
      return output;
    }
  }
}
