package io.clserve.server.sweeps;

import static io.clserve.server.sweeps.Sweeping.outcomes;
import static io.clserve.server.sweeps.Sweeping.row;
import static io.clserve.server.sweeps.Sweeping.sweep;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What keeps a wrong variant from winning when nothing is expected. */
class MajorityTest {
  private static final String SET =
      "kernel void k(global int* x, global int* y, int n) { y[0] = x[0] * n; }";
  private static final String WITHOUT_N = "'global': 1, 'args': {'x': [1], 'y': [0]}";

  private final Client client = Server.shared().client();

  @Test
  void aFirstVariantThatWritesNothingIsOutvoted() {
    String source =
        "kernel void k(global int* v) { for (int i = 0; i < PER && PER > 2; i++) v[get_global_id(0)"
            + " * PER + i] = 1; }";

    JsonNode report =
        sweep(
                client,
                source,
                "'global': '8 / PER', 'args': [{'length': 8}]",
                "'runs': 1, 'vary': {'defines': {'PER': [2, 4, 8]}}")
            .ok();

    assertThat(outcomes(report)).containsExactly("wrong", "ok", "ok");
    assertThat(row(report, 0).get("mismatch").asString()).contains("[0] is 0, not 1");
    assertThat(report.get("reference").asString()).isEqualTo("variant");
    assertThat(report.get("referenceIndex").asInt()).isPositive();
  }

  @Test
  void theReferenceIsWhatMoreThanHalfGiveInAnyOrder() {
    var random = new Random(14);
    for (int round = 0; round < 25; round++) {
      List<Integer> values = random.ints(random.nextInt(1, 8), 1, 4).boxed().toList();
      List<Integer> most =
          values.stream()
              .filter(n -> 2 * Collections.frequency(values, n) > values.size())
              .toList();

      Answer answer =
          sweep(
              client,
              SET,
              WITHOUT_N,
              "'runs': 1, 'variants': "
                  + values.stream().map(n -> "{'args': {'n': " + n + "}}").toList());

      assertThat(outcomes(answer.ok()))
          .as("%s", values)
          .isEqualTo(
              values.stream()
                  .map(n -> most.isEmpty() ? "unverified" : most.contains(n) ? "ok" : "wrong")
                  .toList());
      assertThat(answer.json().get("best").isNull()).isEqualTo(most.isEmpty());
      assertThat(answer.warnings().toString().contains("majority")).isEqualTo(most.isEmpty());
      assertThat(answer.warnings().toString().contains("its own reference"))
          .isEqualTo(values.size() == 1);
    }
    Server.awaitNothingReserved(client);
  }

  @Test
  void warnsOfAVariantThatOnlyAgreesWithItself() {
    Answer answer = sweep(client, SET, WITHOUT_N, "'runs': 1, 'vary': {'args': {'n': [0.5, 2]}}");

    assertThat(outcomes(answer.ok()).getLast()).isEqualTo("ok");
    assertThat(answer.warnings().toString()).contains("Only variant 1", "nothing was verified");
  }

  @Test
  void warnsOfAComparisonThatNoKernelCanFail() {
    String execution = "'global': 1, 'args': [[1], [0], 2]";

    assertThat(sweep(client, SET, execution + ", 'outputs': ['x']", "").warnings())
        .singleElement()
        .asString()
        .contains("x", "nothing that a kernel writes");
    assertThat(sweep(client, SET, execution, "'expect': {'x': [1]}").warnings()).hasSize(1);
    assertThat(sweep(client, SET, execution + ", 'outputs': []", "").warnings().toString())
        .contains("no outputs");
    assertThat(sweep(client, SET, execution, "").warnings()).isEmpty();
  }

  @Test
  void warnsOfDefinesThatChangeNothing() {
    String source = "#define TILE 4\nkernel void k(global int* v) { v[0] = TILE; }";

    Answer answer =
        sweep(
            client,
            source,
            "'global': 1, 'args': [[0]], 'options': '-w'",
            "'runs': 1, 'vary': {'defines': {'TILE': [8], 'TILES': [1]}}");

    assertThat(answer.warnings())
        .satisfiesExactly(
            first -> assertThat(first).contains("own #define TILE"),
            second -> assertThat(second).contains("TILES occurs nowhere"));
  }

  @Test
  void aRepeatedValueRunsOnce() {
    String vary =
        "'vary': {'args': {'n': [1, 2, 1]}, 'defines': {'A': [1, '1', true]}, 'local': [1, [1]],"
            + " 'device': ['cpu-0', 'cpu-0']}";

    Answer answer = sweep(client, Kernels.ADD + " // A", "'global': 1, 'args': {'v': [0]}", vary);

    assertThat(outcomes(answer.ok())).containsExactly("unverified", "unverified");
    assertThat(answer.warnings()).filteredOn(text -> text.contains("repeats a value")).hasSize(4);
  }

  @Test
  void aReferenceOfOnlyNaNIsAWarning() {
    String execution = "'global': %d, 'args': [[1, 2], 'NaN']";

    assertThat(sweep(client, Kernels.SCALE, execution.formatted(2), "").warnings())
        .singleElement()
        .asString()
        .contains("'v' is all NaN");
    assertThat(sweep(client, Kernels.SCALE, execution.formatted(1), "").warnings()).isEmpty();
  }
}
