package io.clserve.server.programs;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a build says, on any driver. {@code checks/test_driver_faults.py} has what differs. */
class BuildMessagesTest {
  private final Client client = Server.shared().client();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          extern "C" __global__ void k(float* x) { x[threadIdx.x] = 1; } | CUDA C
          '#include <metal_stdlib>'                                      | Metal
          '#version 450'                                                 | GLSL
          """)
  void anotherLanguageIsNamed(String source, String language) {
    client.run(source, "'global': 1").problem(422, "build-failed", language, "Only OpenCL C");
  }

  @Test
  void portedCodeIsNotTakenForCuda() {
    String source = "kernel void k(global int* o) { o[get_global_id(0)] = threadIdx.x; }";

    assertThat(
            client.run(source, "'global': 1").problem(422, "build-failed", "threadIdx").toString())
        .doesNotContain("CUDA");
  }

  @ParameterizedTest
  @CsvSource({
    "0302230700000100, SPIR-V",
    "4243c0de35140000, LLVM bitcode",
    "7f454c4602010100, compiled binary"
  })
  void compiledCodeIsNamed(String start, String kind) {
    client
        .post("/v1/programs", new Form().file("source", "k.spv", HexFormat.of().parseHex(start)))
        .problem(400, "invalid-request", kind, "Only OpenCL C");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-cl-std=CLC++2021",
        "-cl-intel-greater-than-4GB-buffer-required",
        "-cl-ext=+cl_khr_fp64,-cl_khr_fp16"
      })
  void anyClOptionReachesTheDriver(String option) {
    client
        .run(Kernels.ADD, "'global': 1, 'options': '-cl-No_such " + option + "'")
        .problem(422, "build-failed", "The driver does not know");
  }

  @Test
  void manyWarningsAreCut() {
    String source = "#warning again\n".repeat(30) + Kernels.ADD;

    List<String> warnings = client.run(source, "'global': 1, 'args': [[1], 2]").warnings();

    assertThat(warnings).hasSize(11).startsWith("The compiler warns: source:1:2: again");
    assertThat(warnings.getLast()).contains("more");
  }

  @Test
  void theDriversOwnPrintfErrorIsAWarning() {
    assertThat(client.run("kernel void k() { printf(\"%*d\", 4, 2); }", "'global': 1").warnings())
        .anyMatch(warning -> warning.contains("printf format string error"));
  }

  @Test
  void recursionIsNamedWhenItCrashesTheCompiler() {
    String source =
        "int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); } kernel void k(global int* o) {"
            + " o[0] = f(o[0]); }";

    client.run(source, "'global': 1, 'args': [[9]]").problem(422, "build-failed", "ecursi");
  }

  @Test
  void aStaticVariableIsWarnedOfOnPocl3AndAConstantIsNot() {
    String source = "kernel void k(global int* o) { static %s int n = 1; o[0] = n; }";
    String fields = "'global': 1, 'args': [[0]], 'options': '-cl-std=CL2.0 -w'";

    assertThat(client.run(source.formatted(""), fields).warnings())
        .singleElement()
        .asString()
        .contains("its own copy");
    assertThat(client.run(source.formatted("const"), fields).warnings()).isEmpty();
  }

  @Test
  void privateMemoryBeyondTheStackIsNamed() {
    String source =
        """
        kernel void k(global int* v) {
          int t[100000];
          for (int i = 0; i < 100000; i++) t[i] = i + v[0];
          barrier(CLK_GLOBAL_MEM_FENCE);
          v[get_global_id(0)] = t[v[1]];
        }\
        """;

    client
        .run(source, "'global': 4096, 'local': 4096, 'args': [{'length': 4096}]")
        .problem(422, "kernel-crashed", "private memory", "smaller 'local'");
  }

  @Test
  void openClC3IsCheckedWithADevicesOptions() {
    String source =
        "kernel void k(global int* o) { vstore2((int2)(__OPENCL_C_VERSION__, sqrt(4.0)), 0, o);"
            + " o[2] = 1; }";

    Answer answer =
        client.run(
            source,
            "'global': 1, 'args': [[0, 0]], 'check': true, 'options': '-cl-std=CL3.0 -g"
                + " -cl-nv-verbose'");

    assertThat(answer.data("o")).isEqualTo("[300,2]");
    assertThat(answer.ok().get("findings").findValuesAsString("kind"))
        .containsExactly("invalid-write");
  }
}
