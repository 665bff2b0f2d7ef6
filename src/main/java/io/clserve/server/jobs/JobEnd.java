package io.clserve.server.jobs;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a job ended, as it is stored.
 *
 * @param error the problem's JSON
 * @param hasResult whether a result follows in the file. Unless it succeeded, that is a partial one
 */
record JobEnd(
    Job.State state,
    Job.Progress progress,
    @Nullable Map<String, Object> error,
    @Nullable Instant startedAt,
    Instant endedAt,
    boolean stopRequested,
    boolean hasResult) {

  JobEnd withoutResult() {
    return new JobEnd(state, progress, error, startedAt, endedAt, stopRequested, false);
  }
}
