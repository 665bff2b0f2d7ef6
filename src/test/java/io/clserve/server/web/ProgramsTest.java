package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ProgramsTest {
  private final Client client = Server.shared().client();

  private static String unique(String source) {
    return source + "\n// " + UUID.randomUUID();
  }

  private Answer store(String source, String fields) {
    return client.post(
        "/v1/programs", "application/json", Client.request(source, fields).getBytes(UTF_8));
  }

  @Test
  void aProgramCanBeDescribedWithoutBeingStored() {
    byte[] source = unique("kernel void k(global short* o) {}").getBytes(UTF_8);

    JsonNode program =
        client.post("/v1/programs?store=false&device=cpu", "text/plain", source).ok();

    assertThat(program.at("/kernels/0/params/0/type").asString()).isEqualTo("short*");
    client.get("/v1/programs/" + program.get("id").asString()).expect(404);
    client.post("/v1/programs?store=no", "text/plain", source).expect(400);
  }

  @Test
  void aStoredProgramIsDescribedRunListedAndDeleted() {
    String source =
        unique(
            "typedef float3 point; kernel void k(global const point* p, global float* o, local int*"
                + " l, uchar n) { o[0] = p[0].z * n; }");
    JsonNode program =
        client.post("/v1/programs", "text/plain", source.getBytes(UTF_8)).expect(201).json();
    String id = program.get("id").asString();
    String run =
        "{'program': '" + id + "', 'global': 1, 'args': [[1, 2, 3], [0], {'length': 1}, 2]}";

    assertThat(
            program
                .at("/kernels/0/params")
                .valueStream()
                .map(
                    p ->
                        Stream.of("name", "type", "size", "space", "const")
                            .map(field -> p.get(field).asString())
                            .collect(joining(" "))))
        .containsExactly(
            "p float3* 16 global true",
            "o float* 4 global false",
            "l int* 4 local false",
            "n uchar 1 private false");
    assertThat(
            client
                .post("/v1/programs", new Form().field("source", source).field("device", "cpu"))
                .ok())
        .isEqualTo(program);
    assertThat(client.get("/v1/programs/" + id).ok()).isEqualTo(program);
    assertThat(client.get("/v1/programs").ok().get("programs")).contains(program);
    assertThat(client.post("/v1/executions", run).data("o")).isEqualTo("[6.0]");

    client.delete("/v1/programs/" + id).expect(204);

    client.post("/v1/executions", run).problem(404, "program-not-found", "source again");
    client.get("/v1/programs/" + id).problem(404, "program-not-found");
    client.delete("/v1/programs/" + id).problem(404, "program-not-found");
  }

  @Test
  void manyAskingAtOnceCompileOnce() throws Exception {
    String source = unique(Kernels.ADD);
    try (var threads = Executors.newFixedThreadPool(8)) {
      List<Future<String>> states =
          threads.invokeAll(
              Collections.<Callable<String>>nCopies(
                  8,
                  () ->
                      client
                          .run(source, "'global': 1, 'args': [[1], 1]")
                          .ok()
                          .get("cache")
                          .asString()));

      assertThat(states)
          .map(Future::resultNow)
          .containsOnlyOnce("miss")
          .containsOnly("miss", "hit");
    }
  }

  @Test
  void optionsAndHeadersArePartOfTheProgram() {
    String source =
        "#include <outer.h>\n"
            + "kernel void k(global double* o) { o[0] = N + twice(TWO(1, 1)); printf(TEXT); }";
    String request =
        """
        {"source": %s, "global": 1, "args": [[0]], "options": "-I lib -D N=%d '-DTWO(a,b)=(a + b)' -DTEXT=\\\\\\"hi\\\\\\" -cl-mad-enable -w",
         "headers": {"lib/outer.h": "\uFEFF#pragma OPENCL EXTENSION cl_khr_fp64 : enable\\r\\n#include \\"deep/inner.h\\"", "lib/deep/inner.h": "int twice(int n) { return 2 * n; }"}}\
        """;

    for (int n : new int[] {10, 20}) {
      Answer answer =
          client.post(
              "/v1/executions",
              "application/json",
              request.formatted(Client.JSON.writeValueAsString(source), n).getBytes(UTF_8));
      assertThat(answer.numbers("o")).containsExactly(n + 4);
      assertThat(answer.ok().get("stdout").asString()).isEqualTo("hi");
    }
  }

  @Test
  void diagnosticsPointAtTheUsersOwnLines() {
    JsonNode inHeader =
        store(
                "#include \"util.h\"\nkernel void k() {}",
                "'options': '-DA -DB', 'headers': {'util.h': 'int f(int n) {\\n"
                    + "  return n * two;\\n"
                    + "}'}")
            .problem(422, "build-failed", "util.h:2", "-DA -DB");
    JsonNode inSource =
        store("kernel void k(global int* o,\r\n    size_t n) {}", "'options': '-DA'")
            .problem(422, "build-failed", "size_t");

    assertThat(inHeader.get("diagnostics").toString())
        .isEqualTo(
            "[{\"file\":\"util.h\",\"line\":2,\"column\":14,\"severity\":\"error\",\"message\":\"use"
                + " of undeclared identifier 'two'\"}]");
    assertThat(inSource.at("/diagnostics/0").toString())
        .startsWith("{\"file\":\"source\",\"line\":2,");
    assertThat(inSource.toString() + inHeader).doesNotContain("worker-", "tempfile", "headers-");
  }

  @Test
  void warningsOfASuccessfulBuildAreKept() {
    JsonNode program =
        store(unique("\n#warning mind this\nkernel void k() {}"), "'options': ''")
            .expect(201)
            .json();

    assertThat(program.at("/diagnostics/0").toString())
        .contains("\"line\":2", "\"severity\":\"warning\"", "mind this");
  }

  @Test
  void saysWhichKernelsThereAre() {
    String two = "kernel void first() {} kernel void second() {}";

    client.run(two, "'global': 1").problem(422, "kernel-not-found", "first, second");
    client
        .run(two, "'global': 1, 'kernel': 'secnod'")
        .problem(422, "kernel-not-found", "Did you mean 'second'");
    client
        .run("int helper() { return 1; }", "'global': 1")
        .problem(422, "kernel-not-found", "no kernel");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-I /",
        "-I..",
        "-I lib/../..",
        "-include x.h",
        "-Xclang -load",
        "-fplugin=x.so",
        "@file",
        "-o x",
        "-Wl,-rpath",
        "-cl-x=/y",
        "-DA=1\\\\",
        "-D 1A",
        "-D"
      })
  void refusesOptionsOutsideTheAllowList(String options) {
    assertThat(
            store(Kernels.ADD, "'headers': {'lib/a.h': ''}, 'options': '" + options + "'")
                .problem(400, "invalid-request")
                .get("field")
                .asString())
        .isEqualTo("options");
  }

  @ParameterizedTest
  @ValueSource(strings = {"../a.h", "/a.h", "a/../../b.h", "a//b.h", "", ".", "a/", "a\\\\b.h"})
  void headerNamesCannotLeaveTheirFolder(String name) {
    assertThat(
            store(Kernels.ADD, "'headers': {'" + name + "': ''}")
                .problem(400, "invalid-request", "relative path")
                .get("field")
                .asString())
        .isEqualTo("headers");
  }

  @Test
  void aFunctionThatIsOnlyDeclaredIsNamed() {
    client
        .run(
            "int absent(int); kernel void k(global int* v) { v[0] = absent(1); }",
            "'global': 1, 'args': [[0]]")
        .problem(422, "build-failed", "absent");
  }

  @Test
  void aTerminalsColourCodeThatFailsTheBuildIsNamed() {
    client.run("\u001b[1m" + Kernels.ADD, "'global': 1").problem(422, "build-failed", "U+001B");
  }

  @Test
  void aFileWhoseLineEndsCurlRemovedIsRefused() {
    String form = "application/x-www-form-urlencoded";
    String saxpy = Kernels.example("saxpy.cl");

    client
        .post("/v1/programs?store=false", form, saxpy.replace("\n", "").getBytes(UTF_8))
        .problem(400, "invalid-request", "curl -d", "-F source=@FILE");
    client.post("/v1/programs?store=false", form, saxpy.getBytes(UTF_8)).ok();
  }
}
