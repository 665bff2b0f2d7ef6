package io.clserve.server.jobs;

import io.clserve.server.executions.Result;
import io.clserve.server.plans.ExecutionRequest;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a job does, as far as a listing shows it and its body does not tell.
 *
 * @param function null unless it is a call
 */
public record JobSubject(
    Kind kind, @Nullable String label, Result.@Nullable FunctionName function) {
  /** The kinds of request that can be a job. */
  public enum Kind {
    EXECUTION,
    PIPELINE,
    CHECK,
    SWEEP,
    CALL;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public static JobSubject of(ExecutionRequest execution, @Nullable String label) {
    Kind kind =
        execution.check() ? Kind.CHECK : execution.hasRounds() ? Kind.PIPELINE : Kind.EXECUTION;
    return new JobSubject(kind, label, null);
  }
}
