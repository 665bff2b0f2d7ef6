package io.clserve.server.sweeps;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonValue;
import io.clserve.server.programs.Diagnostic;
import io.clserve.shared.model.Problem;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the answer says of one variant.
 *
 * @param program the id under which its build can be run
 * @param mismatch why it is wrong
 * @param error why it failed
 * @param execution the fields that run it, which only the best has
 */
record Row(
    long index,
    Map<String, Object> variant,
    Status status,
    @Nullable String device,
    @Nullable String program,
    @Nullable Times kernelUs,
    @Nullable Double maxError,
    @Nullable String mismatch,
    @Nullable Map<String, Object> error,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<String, @Nullable Object> execution) {
  private static final int MAX_TEXT_CHARS = 2000;
  private static final int MAX_DIAGNOSTICS = 4;

  static final Comparator<Row> BEST_FIRST =
      Comparator.comparing(Row::status)
          .thenComparingDouble(row -> row.kernelUs == null ? 0 : row.kernelUs.median)
          .thenComparingLong(Row::index);

  /** In the order of the results. */
  enum Status {
    OK,
    UNVERIFIED,
    WRONG,
    FAILED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  record Times(double min, double median, double max) {}

  /**
   * @param basis the sweep's reference, or null if it has none
   */
  static Row of(Trial trial, Variant variant, Verifier.@Nullable Basis basis) {
    return switch (trial) {
      case Trial.Failed(long index, String device, Problem problem) ->
          new Row(
              index,
              variant.describe(device),
              Status.FAILED,
              device,
              null,
              null,
              null,
              null,
              problem.body(),
              null);
      case Trial.Timed timed -> {
        boolean isJudged = timed.isJudgedBy(basis);
        String mismatch = isJudged ? timed.mismatch() : timed.overrun();
        yield new Row(
            timed.index(),
            variant.describe(timed.device().id()),
            mismatch != null ? Status.WRONG : isJudged ? Status.OK : Status.UNVERIFIED,
            timed.device().id(),
            timed.program(),
            timed.times(),
            isJudged ? timed.judgement().verdict().maxError() : null,
            mismatch,
            null,
            null);
      }
    };
  }

  Row with(@Nullable Map<String, @Nullable Object> fields) {
    return new Row(
        index, variant, status, device, program, kernelUs, maxError, mismatch, error, fields);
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
    for (String field : List.of("step", "stepPath")) {
      Object place = problem.body().get(field);
      brief = place == null ? brief : brief.with(field, place);
    }
    return brief;
  }

  private static String cut(String text) {
    return text.length() > MAX_TEXT_CHARS ? text.substring(0, MAX_TEXT_CHARS) + "..." : text;
  }
}
