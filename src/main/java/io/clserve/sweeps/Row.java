package io.clserve.sweeps;

import io.clserve.model.Problem;
import io.clserve.programs.Diagnostic;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the answer says of one variant.
 *
 * @param program the id under which its build can be run
 * @param mismatch why it is wrong
 * @param error why it failed
 */
record Row(
    int index,
    Map<String, Object> variant,
    String status,
    @Nullable String device,
    @Nullable String program,
    @Nullable Times kernelUs,
    @Nullable Double maxError,
    @Nullable String mismatch,
    @Nullable Map<String, Object> error) {
  static final String OK = "ok";
  private static final String WRONG = "wrong";
  private static final String FAILED = "failed";

  private static final int MAX_TEXT_CHARS = 2000;
  private static final int MAX_DIAGNOSTICS = 4;

  static final Comparator<Row> BEST_FIRST =
      Comparator.<Row>comparingInt(row -> List.of(OK, WRONG, FAILED).indexOf(row.status))
          .thenComparingDouble(row -> row.kernelUs == null ? 0 : row.kernelUs.median);

  record Times(double min, double median, double max) {}

  static Row ran(
      int index,
      Variant variant,
      String device,
      @Nullable String program,
      Times times,
      Reference.Verdict verdict) {
    return new Row(
        index,
        variant.describe(device),
        verdict.mismatch() == null ? OK : WRONG,
        device,
        program,
        times,
        verdict.maxError(),
        verdict.mismatch(),
        null);
  }

  static Row failed(int index, Variant variant, @Nullable String device, Problem problem) {
    return new Row(
        index,
        variant.describe(device),
        FAILED,
        device,
        null,
        null,
        null,
        null,
        brief(problem).body());
  }

  /** A problem with only the start of its build log, since a sweep keeps one for each variant. */
  static Problem brief(Problem problem) {
    if (!(problem.body().get("log") instanceof String log)) {
      return problem;
    }
    String start = cut(log);
    Problem brief =
        new Problem(problem.code(), cut(problem.detail()))
            .with("log", start)
            .with("diagnostics", Diagnostic.in(start).stream().limit(MAX_DIAGNOSTICS).toList());
    return problem.body().get("step") instanceof Integer step ? brief.with("step", step) : brief;
  }

  private static String cut(String text) {
    return text.length() > MAX_TEXT_CHARS ? text.substring(0, MAX_TEXT_CHARS) + "..." : text;
  }
}
