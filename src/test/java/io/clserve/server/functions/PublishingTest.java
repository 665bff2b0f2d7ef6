package io.clserve.server.functions;

import static io.clserve.testing.Kernels.ADD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Versions, by requests and by files. */
class PublishingTest {
  private static final Client client = Server.shared().client();
  private static final Path FOLDER = Server.shared().dataDir().resolve("functions");

  private static Answer put(String name, Form form) {
    return client.put("/v1/functions/" + name, Form.TYPE, form.bytes());
  }

  private static void write(String name, String text) throws IOException {
    Files.createDirectories(FOLDER);
    Files.move(
        Files.writeString(FOLDER.resolve(".editing"), text),
        FOLDER.resolve(name),
        StandardCopyOption.ATOMIC_MOVE);
  }

  private static void eventually(Callable<Boolean> condition) {
    await().atMost(Server.PATIENCE).until(condition);
  }

  private static String faultOf(String file) {
    return client
        .get("/actuator/functions")
        .ok()
        .get("broken")
        .valueStream()
        .filter(broken -> broken.get("file").asString().equals(file))
        .map(broken -> broken.get("error").asString())
        .findFirst()
        .orElse("");
  }

  @Test
  void numbersVersionsRollsBackAndNeverUsesANumberAgain() {
    assertThat(Adders.publish(client, "steps", 10)).isEqualTo(1);
    assertThat(Adders.publish(client, "steps", 20)).isEqualTo(2);
    byte[] respaced = Adders.json(20, "").replace(": ", " :\r\n").getBytes(UTF_8);
    assertThat(
            client
                .put("/v1/functions/steps", "application/json", respaced)
                .ok()
                .get("version")
                .asInt())
        .isEqualTo(2);
    assertThat(Adders.addend(client, "steps")).isEqualTo(20);
    assertThat(Adders.addend(client, "steps/versions/1")).isEqualTo(10);

    client.delete("/v1/functions/steps/versions/2").expect(204);
    assertThat(Adders.addend(client, "steps")).isEqualTo(10);
    client.delete("/v1/functions/steps/versions/2").problem(404, "function-not-found");

    client.delete("/v1/functions/steps").expect(204);
    client.get("/v1/functions/steps").problem(404, "function-not-found");
    assertThat(Adders.publish(client, "steps", 10)).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'global': 1, 'options': '-Dv=+' | 'inputs': {} | build-failed | did not build
          'global': 'N' | 'inputs': {'v': {'shape': ['N']}} | invalid-argument | 'n'
          'global': 'M', 'args': {'n': 1} | 'inputs': {'v': {'shape': ['N']}} | invalid-request | unknown name 'M'
          'global': 1, 'args': {'n': 1} | 'inputs': {'v': {}, 'w': {}} | invalid-argument | 'w' is not a parameter
          'global': 1, 'args': {'n': 1} | 'inputs': {'v': {}}, 'require': ['K > 0'] | invalid-request | unknown name 'K'
          'global': 1, 'args': {'n': 1} | 'inputs': {'v': {'shape': ['N']}}, 'params': {'N': 1} | invalid-request | both a param and a dimension
          'global': 1, 'args': {'n': 1} | 'inputs': {'v': {'shape': ['N + 1']}} | invalid-request | whole number or a name
          'global': 1, 'args': {'n': 1}, 'outputs': ['w'] | 'inputs': {'v': {}} | invalid-argument | 'w'
          'global': 1, 'args': {'n': 1, 'v': [1]} | 'inputs': {'v': {}} | invalid-argument | has data for it too
          'global': 1, 'args': {'n': 1, 'v': [1.5]} | 'inputs': {} | invalid-argument | 1.5
          'global': 1, 'args': {'n': 1, 'v': {'buffer': 'buf-1'}} | 'inputs': {} | invalid-argument | would outlive
          'global': 1, 'args': {'n': 1} | 'input': {} | invalid-request | Did you mean 'inputs'
          'global': 1, 'args': {'n': 1} | 'files': {'v': 'v.npy'} | invalid-request | does not bring it
          'global': 1 | 'format': 2 | invalid-request | only format 1
          """)
  void storesNothingThatNoCallCouldRun(String execution, String fields, String code, String words) {
    client
        .publish("faulty", ADD, execution, fields)
        .problem(code.equals("invalid-request") ? 400 : 422, code, words);
    client.get("/v1/functions/faulty").problem(404, "function-not-found");
  }

  @Test
  void takesAFunctionThatFitsOnlySomeSizes() {
    client
        .publish(
            "thirds",
            ADD,
            "'global': 'N', 'local': 3, 'args': {'n': 'N / 3'}",
            "'inputs': {'v': {'shape': ['N']}}")
        .expect(201);
    assertThat(client.call("thirds", "'args': {'v': [0, 0, 0]}").data("v")).isEqualTo("[1,1,1]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a.b", "a%20b", "..x", "%C3%A9"})
  void refusesANameThatIsNoPlainFileName(String name) {
    Adders.publish(client, name, 1, "").problem(400, "invalid-request", "letters, digits");
  }

  @Test
  void versionsBeyondTheBoundOnLabelsCountTogether() throws IOException {
    for (int addend = 0; addend <= 128; addend++) {
      write("labels.%d.json".formatted(addend + 1), Adders.json(addend, ""));
    }
    for (int addend = 0; addend <= 128; addend++) {
      assertThat(Adders.addend(client, "labels/versions/" + (addend + 1))).isEqualTo(addend);
    }

    assertThat(
            client
                .get("/actuator/prometheus")
                .text()
                .lines()
                .filter(line -> line.startsWith("clserve_function_seconds_count")))
        .hasSizeLessThanOrEqualTo(129)
        .anyMatch(line -> line.contains("function=\"(other)\""));
    client.delete("/v1/functions/labels").expect(204);
    Adders.publish(client, "later", 1);
    eventually(
        () ->
            Adders.addend(client, "later") == 1
                && Adders.metric(client, "clserve_function_calls_total{function=\"later\"") > 0);
  }

  @Test
  void outlivesTheStoredProgramThatItNames() {
    String program =
        client.post("/v1/programs", "text/plain", (ADD + " // stored").getBytes(UTF_8)).id();
    put(
            "stored",
            new Form()
                .field("program", program)
                .field("global", "len(v)")
                .field("arg.n", "4")
                .field("inputs", "{\"v\": {}}"))
        .expect(201);
    client.delete("/v1/programs/" + program).expect(204);

    assertThat(Adders.addend(client, "stored")).isEqualTo(4);
  }

  @Test
  void theSameBytesInAnotherFormatAreAnotherVersion() {
    for (String file : List.of("v.bin", "v.json")) {
      put(
              "reread",
              new Form()
                  .field("source", ADD)
                  .field("global", "1")
                  .field("arg.n", "1")
                  .file("arg.v", file, "[41]".getBytes(UTF_8)))
          .expect(201);
    }
    assertThat(client.call("reread", "'args': {}").data("v")).isEqualTo("[42]");
  }

  @Test
  void publishesTheExamplesAsTheDocsDo() {
    put(
            "saxpy",
            new Form()
                .file("request", "saxpy.yaml", Kernels.exampleBytes("saxpy.yaml"))
                .file("file.saxpy.cl", "saxpy.cl", Kernels.exampleBytes("saxpy.cl")))
        .expect(201);
    assertThat(
            client
                .post(
                    "/v1/functions/saxpy",
                    new Form()
                        .field("arg.a", "2")
                        .field("arg.x", "[1,2,3]")
                        .field("arg.y", "[10,20,30]"))
                .data("y"))
        .isEqualTo("[12.0,24.0,36.0]");

    put(
            "tuned",
            new Form()
                .file("request", "matmul.yaml", Kernels.exampleBytes("matmul.yaml"))
                .field("source", Kernels.example("matmul-tunable.cl"))
                .field("options", "-DGROUP=4 -DWORK=2"))
        .expect(201);
    assertThat(client.call("tuned", "'args': {'a': [[1, 2]], 'b': [[3], [4]]}").data("c"))
        .isEqualTo("[[11.0]]");
  }

  @Test
  void aBrokenFileIsReportedAndItsLastGoodContentServes() throws IOException {
    String yaml =
        """
        inputs:
          v: {shape: [N]}
        execution: {source: edited.cl, global: N, args: {n: 1}}
        """;
    write("edited.cl", ADD);
    write("edited.yaml", "\uFEFF" + yaml.replace("\n", "\r\n"));
    assertThat(Adders.addend(client, "edited")).isEqualTo(1);

    write("edited.cl", ADD.replace("+=", "-="));
    eventually(() -> Adders.addend(client, "edited") == -1);

    write("edited.cl", "kernel void add(");
    write("torn.yaml", "inputs: [");
    eventually(
        () ->
            faultOf("edited.yaml").contains("did not build")
                && faultOf("torn.yaml").contains("line 1"));
    assertThat(Adders.addend(client, "edited")).isEqualTo(-1);
    assertThat(Adders.metric(client, "clserve_function_files_broken")).isEqualTo(2);
    assertThat(Server.shared().log()).contains("edited.yaml", "torn.yaml");
    Adders.call(client, "torn").problem(404, "function-not-found", "file is broken");

    Files.delete(FOLDER.resolve("torn.yaml"));
    Files.delete(FOLDER.resolve("edited.yaml"));
    eventually(
        () ->
            Adders.call(client, "edited").status() == 404
                && Adders.metric(client, "clserve_function_files_broken") == 0);
  }

  @Test
  void aSourcesFileMayHaveAnyUsualName() {
    client
        .publish("copied", "add (copy+1).cl", "'global': 1", "'inputs': {}")
        .problem(400, "invalid-request", "names the file 'add (copy+1).cl'");
  }

  @Test
  void aFileNamesNothingOutsideTheFolder() throws IOException {
    write(
        "leaving.yaml",
        "{inputs: {v: {}}, execution: {source: ../outside.cl, global: 1, args: {n: 1}}}");
    Files.writeString(FOLDER.resolveSibling("outside.cl"), ADD);

    eventually(() -> faultOf("leaving.yaml").contains("inside the folder"));
    client.delete("/v1/functions/leaving").expect(204);
  }

  @Test
  void readsAFolderOfTheFirstFormat() throws IOException {
    FileUtils.copyDirectory(new File("src/test/resources/functions-format-1"), FOLDER.toFile());

    eventually(
        () ->
            client.get("/v1/functions/sample").json().path("versions").toString().equals("[1,2]"));
    assertThat(client.call("sample/versions/1", "'args': {'v': [0, 1]}").data("v"))
        .isEqualTo("[105,207]");
    assertThat(client.call("sample/versions/2", "'args': {'v': [0, 1], 'n': 1}").data("v"))
        .isEqualTo("[101,203]");
    assertThat(Adders.publish(client, "sample", 1)).isEqualTo(8);
  }
}
