package io.clserve.server.contexts;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Remote;
import io.clserve.testing.Server;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ContextProgramsTest {
  private final Remote remote = new Remote(Server.shared().client());

  @AfterEach
  void close() {
    remote.close();
  }

  @Test
  void describesKernelsAsTheDriverDoes() {
    JsonNode kernel =
        remote
            .build(
                1,
                """
                typedef float3 point;
                kernel __attribute__((reqd_work_group_size(2, 1, 1)))
                void length(global const float* restrict x, write_only image2d_t out, point at) { local int own[8]; own[0] = 1; }
                """)
            .at("/kernels/0");

    assertThat(kernel.get("name").asString()).isEqualTo("length");
    assertThat(kernel.get("compileWorkGroupSize").toString()).isEqualTo("[2,1,1]");
    assertThat(kernel.get("args"))
        .isEqualTo(
            Client.JSON.readTree(
                """
                [{'name': 'x', 'typeName': 'float*', 'addressQualifier': 4507, 'accessQualifier': 4515, 'typeQualifier': 3, 'kind': 'buffer'},
                 {'name': 'out', 'typeName': 'image2d_t', 'addressQualifier': 4507, 'accessQualifier': 4513, 'typeQualifier': 0, 'kind': 'image'},
                 {'name': 'at', 'typeName': 'point', 'addressQualifier': 4510, 'accessQualifier': 4515, 'typeQualifier': 0, 'kind': 'value', 'size': 16}]
                """));
    assertThat(remote.run("{'op': 'kernel', 'id': 2, 'program': 1, 'name': 'length'}").failures())
        .isEmpty();
  }

  @Test
  void linksUnitsThatWereCompiledApart() {
    var caller =
        Map.of(
            "source",
                "#include \"twice.h\"\nkernel void apply(global int* v) { v[0] = twice(v[0]); }",
            "options", "-I lib",
            "headers", Map.of("lib/twice.h", "int twice(int);"));
    var callee =
        Map.of("source", "int twice(int x) { return FACTOR * x; }", "options", "-DFACTOR=2");

    JsonNode compiled = remote.program(Map.of("action", "compile", "units", List.of(caller)));
    JsonNode unresolved =
        remote.program(Map.of("action", "link", "id", 1, "units", List.of(caller)));
    JsonNode linked =
        remote.program(Map.of("action", "link", "id", 1, "units", List.of(caller, callee)));

    assertThat(compiled.get("status").asInt()).as("%s", compiled).isZero();
    assertThat(unresolved.get("status").asInt()).as("%s", unresolved).isEqualTo(-17);
    assertThat(linked.at("/kernels/0/args/0/name").asString()).as("%s", linked).isEqualTo("v");
    Remote.Finished finished =
        remote.run(
            """
            {'op': 'kernel', 'id': 2, 'program': 1, 'name': 'apply'}, {'op': 'buffer', 'id': 3, 'bytes': 4}, {'op': 'write', 'buffer': 3, 'bytes': 4},
            {'op': 'launch', 'kernel': 2, 'global': [1], 'args': [{'index': 0, 'memory': 3}]}, {'op': 'read', 'buffer': 3, 'bytes': 4}
            """,
            21);
    assertThat(finished.ints()).containsExactly(42);
  }

  @Test
  void givesOpenClsCodeAndTheLogOfAFailure() {
    JsonNode built = remote.build(1, "kernel void k() {\n  oops;\n}");
    JsonNode compiled =
        remote.program(Map.of("action", "compile", "units", List.of(Map.of("source", "oops"))));
    JsonNode options =
        remote.program(
            Map.of("id", 1, "units", List.of(Map.of("source", Kernels.ADD, "options", "-I /etc"))));

    assertThat(built.get("status").asInt()).isEqualTo(-11);
    assertThat(built.get("log").asString()).contains("source:2:3", "oops");
    assertThat(compiled.get("status").asInt()).isEqualTo(-15);
    assertThat(options.get("status").asInt()).isEqualTo(-43);
    assertThat(options.get("log").asString()).contains("server's files cannot be included");
    assertThat(remote.build(1, Kernels.ADD).get("status").asInt()).isZero();
    assertThat(remote.build(1, Kernels.ADD).get("log").asString())
        .isEqualTo("The handle 1 is not free");
  }
}
