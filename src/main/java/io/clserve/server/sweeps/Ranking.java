package io.clserve.server.sweeps;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.formats.JsonExcerpt;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A sweep's trials and warnings so far, and the answer that they make. */
final class Ranking {
  private static final int MAX_WARNINGS = 100;

  /**
   * @param valid null if the valid points were sampled, not counted
   */
  record Space(long points, @Nullable Long valid, int tried) {}

  /**
   * @param stopped null unless variants were left out because it was stopped
   * @param rounds the variants that it had tried by then
   */
  record Answer(
      @Nullable Row best,
      @Nullable String reference,
      @Nullable Long referenceIndex,
      Space space,
      @JsonInclude(NON_NULL) @Nullable Boolean stopped,
      @JsonInclude(NON_NULL) @Nullable Integer rounds,
      List<Row> results,
      List<String> warnings,
      long totalUs) {}

  private final SweepPlan plan;

  @GuardedBy("this")
  private final Map<Long, Trial> trials = new LinkedHashMap<>();

  @GuardedBy("this")
  private final Set<String> warnings = new LinkedHashSet<>();

  @GuardedBy("this")
  private int givenWarnings;

  @GuardedBy("this")
  private boolean stopped;

  Ranking(SweepPlan plan) {
    this.plan = plan;
  }

  /** It replaces an earlier trial of the same variant. */
  synchronized void add(Trial trial) {
    trials.put(trial.index(), trial);
  }

  synchronized void warn(String warning) {
    if (warnings.size() < MAX_WARNINGS) {
      warnings.add(warning);
    }
  }

  /** The warnings that it has not given before. */
  synchronized List<String> newWarnings() {
    List<String> fresh = warnings.stream().skip(givenWarnings).toList();
    givenWarnings = warnings.size();
    return fresh;
  }

  synchronized boolean has(long index) {
    return trials.containsKey(index);
  }

  synchronized void markStopped() {
    stopped = true;
  }

  synchronized int size() {
    return trials.size();
  }

  synchronized List<Trial> trials() {
    return List.copyOf(trials.values());
  }

  List<Trial.Timed> timed() {
    return trials().stream()
        .flatMap(trial -> trial instanceof Trial.Timed timed ? Stream.of(timed) : Stream.empty())
        .toList();
  }

  /** Whether more than half of the variants that ran, and that have a vote, pass a test. */
  boolean isMajority(Predicate<Trial.Timed> test) {
    List<Trial.Timed> voters = timed().stream().filter(Trial.Timed::votes).toList();
    return 2 * voters.stream().filter(test).count() > voters.size();
  }

  /** The reference, unless it is a candidate that has no majority. */
  Verifier.@Nullable Basis accepted(Verifier.@Nullable Basis basis) {
    return basis == null
            || basis.candidate() == null
            || plan.isBenchmark()
            || isMajority(trial -> trial.isJudgedBy(basis) && trial.mismatch() == null)
        ? basis
        : null;
  }

  synchronized Answer answer(Verifier.@Nullable Basis present, long totalUs) {
    Verifier.Basis basis = accepted(present);
    var all = new ArrayList<>(warnings);
    long voters = timed().stream().filter(Trial.Timed::votes).count();
    if (basis == null && voters > 0) {
      all.add(
          "No output has a majority among the %d variants that ran, so there is no reference and no winner. Give 'expect', or 'options' with which the unvaried execution runs, or a wider 'tolerance'."
              .formatted(voters));
    }
    if (basis != null && basis.candidate() != null && voters == 1 && !plan.isBenchmark()) {
      all.add(
          "Only variant %d gave outputs to compare, so it is its own reference and nothing was verified. Give 'expect', or 'options' with which the unvaried execution runs."
              .formatted(basis.candidate()));
    }
    var rows = new ArrayList<Row>();
    trials.values().forEach(trial -> rows.add(Row.of(trial, plan.variant(trial.index()), basis)));
    rows.sort(Row.BEST_FIRST);
    Row best = null;
    if (!rows.isEmpty()
        && rows.getFirst().status() == Row.Status.OK
        && trials.get(rows.getFirst().index()) instanceof Trial.Timed winner) {
      best = rows.getFirst().with(fieldsOf(winner, all));
      rows.set(0, best);
    }
    boolean isUnvaried = basis != null && basis.candidate() != null && plan.isBenchmark();
    Verifier.Basis shown = isUnvaried ? Verifier.Basis.EXECUTION : basis;
    OptionalLong valid = plan.valid().valid();
    return new Answer(
        best,
        shown == null ? null : shown.kind(),
        shown == null ? null : shown.candidate(),
        new Space(
            plan.valid().grid().points(),
            valid.isPresent() ? valid.getAsLong() : null,
            rows.size()),
        stopped ? true : null,
        stopped ? rows.size() : null,
        rows,
        all,
        totalUs);
  }

  private @Nullable Map<String, @Nullable Object> fieldsOf(
      Trial.Timed winner, List<String> warnings) {
    Optional<Map<String, @Nullable Object>> fields =
        new VariantFields(plan, winner.index()).on(winner.device().id(), winner.parameters());
    if (fields.isEmpty()) {
      warnings.add(
          "'best' has no 'execution', which would repeat more than %d characters of the request. Apply its 'variant' yourself, or send the data as files."
              .formatted(JsonExcerpt.MAX_CHARS));
    }
    return fields.orElse(null);
  }
}
