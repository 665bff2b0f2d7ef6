package io.clserve.server.devices;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Two devices of PoCL, registered behind one driver that is missing and one that crashes. */
class DevicesTest {
  private static final String TWO = "pthread basic";
  private static final Pattern CLINFO_LINE =
      Pattern.compile("(?m)^(?:\\[POCL/(\\d)])? +CL_(?:DEVICE_)?(\\w+) *(.*)$");

  @TempDir static Path vendors;
  private static Server server;
  private static Client client;
  private static final Map<String, String> CLINFO = new HashMap<>();

  @BeforeAll
  static void start() throws Exception {
    Path crashing = vendors.resolve("crashing.so");
    Tool.run(
        "__attribute__((constructor)) void load(void) { __builtin_trap(); }",
        "cc",
        "-shared",
        "-o",
        crashing.toString(),
        "-xc",
        "-");
    Files.writeString(vendors.resolve("a.icd"), crashing + "\n");
    Files.writeString(vendors.resolve("b.icd"), vendors.resolve("missing.so") + "\n");
    Files.copy(Server.pocl(), vendors.resolve("c.icd"));
    server =
        Server.launch(Map.of("OCL_ICD_VENDORS", vendors.toString(), "POCL_DEVICES", TWO))
            .awaitReady();
    client = server.client();
    CLINFO_LINE
        .matcher(
            Tool.run(
                "",
                "env",
                "-u",
                "OCL_ICD_FILENAMES",
                "OCL_ICD_VENDORS=" + Server.pocl(),
                "POCL_DEVICES=" + TWO,
                "clinfo",
                "--raw"))
        .results()
        .forEach(
            line ->
                CLINFO.put(
                    (line.group(1) == null ? "" : "cpu-" + line.group(1) + " ")
                        + line.group(2).toLowerCase(Locale.ROOT),
                    line.group(3).strip()));
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void everyPropertyAgreesWithClinfo() {
    for (String id : List.of("cpu-0", "cpu-1")) {
      JsonNode device = client.get("/v1/devices/" + id).ok();

      assertThat(device.get("properties").properties())
          .hasSize(63)
          .allSatisfy(
              property -> {
                String name = property.getKey();
                assertAgrees(
                    name,
                    property.getValue(),
                    CLINFO.get(id + " " + name.replaceFirst("^device_", "")));
              });
      assertThat(words(device.get("extensions")))
          .containsExactly(CLINFO.get(id + " extensions").split(" +"));
    }
  }

  private static void assertAgrees(String name, JsonNode ours, String clinfo) {
    assertThat(clinfo).as(name).isNotNull();
    if (name.equals("global_mem_size")) {
      // PoCL derives it from the machine's memory, which a virtual machine's host can change.
      assertThat(ours.asDouble() / Long.parseLong(clinfo)).isBetween(0.5, 2.0);
    } else if (name.equals("max_clock_frequency")) {
      // This is the speed of the moment where the processor has no fixed one.
      assertThat(ours.asDouble() / Long.parseLong(clinfo)).isBetween(0.1, 10.0);
    } else if (ours.isNumber()) {
      assertThat(ours.asLong()).as(name).isEqualTo(Long.decode(clinfo));
    } else {
      String plain =
          clinfo.startsWith("CL_")
              ? clinfo
                  .replaceAll("CL_(DEVICE_TYPE_|DEVICE_AFFINITY_DOMAIN_|EXEC_)?|\\| ", "")
                  .toLowerCase(Locale.ROOT)
              : clinfo;
      assertThat(String.join(" ", words(ours))).as(name).isEqualTo(plain);
    }
  }

  private static List<String> words(JsonNode value) {
    return Answer.flatten(value).map(JsonNode::asString).toList();
  }

  @Test
  void thePlatformAgreesWithClinfo() {
    JsonNode platform = client.get("/v1/platforms/0").ok();

    for (String field : List.of("name", "vendor", "profile", "version", "extensions")) {
      assertAgrees(field, platform.get(field), CLINFO.get("platform_" + field));
    }
    assertAgrees(
        "timer", platform.get("hostTimerResolution"), CLINFO.get("platform_host_timer_resolution"));
    assertThat(words(platform.get("devices"))).containsExactly("cpu-0", "cpu-1");
    assertThat(client.get("/v1/platforms/default").ok()).isEqualTo(platform);
    assertThat(client.get("/v1/platforms").ok().get("platforms")).containsExactly(platform);
  }

  @Test
  void aWrongIndexOrIdSaysWhatThereIs() {
    client
        .get("/v1/platforms/1")
        .problem(404, "platform-not-found", "the number of platforms is 1");
    client.get("/v1/devices/cpu-2").problem(404, "device-not-found", "cpu-0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          type=CPU                        | cpu-0 cpu-1
          type=gpu                        | ''
          platform=0                      | cpu-0 cpu-1
          platform=1                      | ''
          platform=portable&index=1       | cpu-1
          minVersion=1.2                  | cpu-0 cpu-1
          minVersion=9.0                  | ''
          minPlatformVersion=9.0          | ''
          extensions=cl_khr_fp64          | cpu-0 cpu-1
          extensions=cl_khr_fp64,cl_none  | ''
          minMemoryBytes=1000000000000000 | ''
          index=0,1,5,2                   | cpu-0 cpu-1 cpu-1 cpu-0
          """)
  void aQueryIsASelector(String query, String ids) {
    assertThat(
            String.join(
                " ",
                client.get("/v1/devices?" + query).ok().get("devices").findValuesAsString("id")))
        .isEqualTo(ids);
  }

  private static Answer runOn(String selector) {
    return client.run(Kernels.ADD, "'global': 1, 'args': [[1], 2], 'device': " + selector);
  }

  @Test
  void anExecutionRunsWhereItsSelectorSays() {
    Map.of(
            "'cpu-1'",
            "cpu-1",
            "{'index': 2}",
            "cpu-0",
            "{'type': 'cpu', 'index': 3}",
            "cpu-1",
            "{'name': '" + CLINFO.get("cpu-0 name").toUpperCase(Locale.ROOT) + "'}",
            "cpu-0")
        .forEach(
            (selector, id) -> {
              Answer answer = runOn(selector);
              assertThat(answer.ok().get("device").asString()).as(selector).isEqualTo(id);
              assertThat(answer.data("v")).isEqualTo("[3]");
            });
    runOn("'gpu'")
        .problem(422, "no-matching-device", "cpu-0 is not of type gpu", "cpu-1 is not of type gpu");
    runOn("{'minVersion': 'new'}").problem(400, "invalid-request", "a version such as 2.0");
  }

  @Test
  void withoutAnIndexTheLeastBusyDeviceIsUsed() {
    String job =
        client
            .async()
            .run(
                Kernels.ENDLESS,
                "'global': 1, 'args': [[0]], 'device': 'cpu-0', 'timeoutMs': 600000")
            .id();
    Server.awaitSpinning(client);

    assertThat(runOn("'cpu'").ok().get("device").asString()).isEqualTo("cpu-1");

    client.delete("/v1/jobs/" + job).expect(204);
  }

  @Test
  void buffersOnTwoDevicesCannotBeMixed() {
    List<String> ids =
        List.of("cpu-0", "cpu-1").stream()
            .map(
                device ->
                    client
                        .post("/v1/buffers?device=" + device, "{'dtype': 'int32', 'data': [1]}")
                        .id())
            .toList();

    assertThat(runOn("'" + ids.getLast() + "'").ok().get("device").asString()).isEqualTo("cpu-1");
    client
        .run(
            "kernel void k(global int* a, global int* b) {}",
            "'global': 1, 'args': {'a': {'buffer': '%s'}, 'b': {'buffer': '%s'}}"
                .formatted(ids.toArray()))
        .badArgument("b", "resident on cpu-1");
  }

  @Test
  void brokenDriversAreNamedAndHideNoDevice() {
    assertThat(client.accept("text/plain").get("/v1/devices").text())
        .contains(
            "Platform 0: Portable Computing Language",
            "|- cpu-0  " + CLINFO.get("cpu-0 name"),
            "`- cpu-1  " + CLINFO.get("cpu-1 name"),
            "crashing.so failed",
            "missing.so offers no platform");
    assertThat(server.log()).contains("crashing.so failed", "missing.so offers no platform");
  }

  @Test
  void withNoDeviceItStartsIsNotReadyAndSaysWhatToInstall() {
    try (Server empty =
        Server.launch(Map.of("OCL_ICD_VENDORS", vendors.resolve("b.icd").toString()))) {
      Client caller = empty.client();
      String[] words = {"No OpenCL device", "missing.so", "apt-get install pocl-opencl-icd"};

      caller.get("/actuator/health/liveness").expect(200);
      assertThat(caller.get("/actuator/health/readiness").expect(503).text()).contains(words);
      assertThat(caller.get("/v1/devices").ok().get("devices")).isEmpty();
      caller
          .run(Kernels.ADD, "'global': 1, 'args': [[1], 2]")
          .problem(503, "device-unavailable", words);
      assertThat(empty.log()).contains(words);
    }
  }
}
