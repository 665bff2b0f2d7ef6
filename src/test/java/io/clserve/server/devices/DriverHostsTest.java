package io.clserve.server.devices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** A driver that is installed under a prefix, on a kernel with the first Landlock. */
class DriverHostsTest {
  private static final List<String> DRIVERS_VARIABLES =
      List.of(
          "NEOReadDebugKeys",
          "NEO_CACHE_PERSISTENT",
          "IGC_EnableDPEmulation",
          "OverrideDefaultFP64Settings",
          "CL_CONFIG_USE_VECTORIZER",
          "AMD_LOG_LEVEL",
          "ROC_ENABLE_PRE_VEGA",
          "MESA_SHADER_CACHE_DISABLE");

  @TempDir static Path prefix;
  private static Server server;
  private static Client client;

  @BeforeAll
  static void start() throws Exception {
    for (String file :
        List.of(
            "include/a.h", "lib/b.h", "share/notes", "lib/state/data/tenant", "lib/state/c.h")) {
      Files.createDirectories(prefix.resolve(file).getParent());
      Files.writeString(prefix.resolve(file), "#error planted\n");
    }
    Files.createSymbolicLink(prefix.resolve("lib/link"), prefix.resolve("share"));
    Path keys = Files.createDirectory(prefix.resolve("lib/keys"));
    Files.writeString(keys.resolve("alice"), "planted\n");
    Path layer = prefix.resolve("lib/layer.so");
    Tool.run(
        "", "cc", "-shared", "-fPIC", "-o", layer.toString(), "src/test/resources/full-device.c");

    var environment = new HashMap<String, String>();
    DRIVERS_VARIABLES.forEach(name -> environment.put(name, "1"));
    environment.put("NEO4J_PASSWORD", "1");
    environment.put("PATH", linker("share/tools") + ":" + System.getenv("PATH"));
    environment.put("OPENCL_LAYERS", layer.toString());
    environment.put("OCL_ICD_VENDORS", library("lib/driver.so", pocl()));
    server =
        Server.launch(
                environment,
                "clserve.confinement.mode=required",
                "clserve.confinement.landlock-abi=1",
                "clserve.data-dir=" + prefix.resolve("lib/state/data"),
                "clserve.auth.keys-dir=" + keys)
            .awaitReady();
    client = server.client().key("planted");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  private static String pocl() throws IOException {
    return "-l:" + Files.readString(Server.pocl()).strip();
  }

  /** A folder with a linker that fails, under the name that PoCL looks for first. */
  private static Path linker(String name) throws IOException {
    Path folder = Files.createDirectories(prefix.resolve(name));
    for (String target : List.of("x86_64-pc-linux-gnu", "aarch64-unknown-linux-gnu")) {
      Path file =
          Files.writeString(
              folder.resolve(target + "-ld"), "#!/bin/sh\necho no crti.o >&2; exit 1\n");
      assertThat(file.toFile().setExecutable(true)).isTrue();
    }
    return folder;
  }

  /** An empty library, which offers all that those it is linked to do. */
  private static String library(String name, String... linked) throws Exception {
    Path file = prefix.resolve(name);
    Files.createDirectories(file.getParent());
    var command =
        new ArrayList<>(List.of("cc", "-shared", "-o", file.toString(), "-Wl,--no-as-needed"));
    command.addAll(List.of(linked));
    command.addAll(List.of("-xc", "-"));
    Tool.run("", command.toArray(String[]::new));
    return file.toString();
  }

  @Test
  void kernelsAreBuiltAndRunThoughNoFileCanBeRenamedIntoAnotherFolder() {
    for (int local : List.of(1, 2)) {
      assertThat(
              client
                  .run(Kernels.ADD, "'global': 2, 'local': " + local + ", 'args': [[1, 2], 2]")
                  .data("v"))
          .isEqualTo("[3,4]");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "include/a.h, true",
    "lib/b.h, true",
    "lib/state/c.h, true",
    "share/notes, false",
    "lib/link/notes, false",
    "lib/state/data/tenant, false",
    "lib/keys/alice, false"
  })
  void onlyTheDriversOwnFilesCanBeIncluded(String file, boolean readable) {
    JsonNode failure =
        client
            .run("#include \"" + prefix.resolve(file) + "\"", "'global': 1")
            .problem(422, "build-failed");

    assertThat(failure.toString().contains("planted")).as("%s", failure).isEqualTo(readable);
  }

  @Test
  void workersInheritTheDriversVariablesAndNoOthers() throws IOException {
    String job =
        client.async().run(Kernels.ENDLESS, "'global': 1, 'args': [[0]], 'timeoutMs': 600000").id();
    long pid = Server.awaitSpinning(client).pid();

    assertThat(Files.readString(Path.of("/proc/" + pid + "/environ")))
        .contains(DRIVERS_VARIABLES)
        .doesNotContain("NEO4J", "share/tools");

    client.delete("/v1/jobs/" + job).expect(204);
  }

  @Test
  void outOfResourcesAtAnAllocationIsAFullDeviceAndNoCrash() {
    client
        .run(Kernels.ADD, "'global': 1, 'args': [{'length': 1000000}, 2], 'outputs': []")
        .problem(429, "overloaded", "out of memory", "CL_OUT_OF_RESOURCES");
  }

  @Test
  void whatADriverSaysOfAFailedTestKernelIsPassedOn() throws Exception {
    Path tools = linker("tools");

    try (Server failing =
        Server.launch(Map.of("PATH", tools.toString()), "clserve.confinement.readable=" + tools)) {
      await()
          .atMost(Server.PATIENCE)
          .untilAsserted(() -> assertThat(failing.log()).contains("no crti.o"));
    }
  }

  @Test
  void aDriverThatDoesNotLoadOrThatConfinementStarvesGetsItsCauseAndASetting() throws Exception {
    Path vendors = Files.createDirectory(prefix.resolve("vendors"));
    String gone = library("elsewhere/libgone.so");
    Files.writeString(vendors.resolve("a.icd"), library("lib/broken.so", gone));
    Files.delete(Path.of(gone));
    Files.writeString(
        vendors.resolve("b.icd"),
        library("lib/starved.so", library("elsewhere/libneeded.so"), pocl()));

    try (Server starved = Server.launch(Map.of("OCL_ICD_VENDORS", vendors.toString()))) {
      await()
          .atMost(Server.PATIENCE)
          .untilAsserted(
              () ->
                  assertThat(starved.client().accept("text/plain").get("/v1/devices").text())
                      .containsPattern("broken.so .*libgone.so: cannot open.*LD_LIBRARY_PATH")
                      .containsPattern(
                          "NOT USABLE: .*libneeded.so: cannot open.*clserve.confinement.readable"));
    }
  }
}
