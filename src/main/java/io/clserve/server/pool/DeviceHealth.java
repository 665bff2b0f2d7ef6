package io.clserve.server.pool;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Whether a device works, judged by kernels that really ran on it. Guarded by the pool's lock. */
final class DeviceHealth {
  private static final long TEST_AFTER_NANOS = Duration.ofSeconds(15).toNanos();
  private static final long MAX_RETRY_SECONDS = 5;

  /** One failure can be a worker that was killed as it started. */
  private static final int FAILURES_TO_BELIEVE = 3;

  private boolean proven;
  private long provenNanos;
  private String reason = "";
  private int startFailures;
  private int testFailures;
  private long retryNanos;

  DeviceHealth(long now) {
    retryNanos = now;
  }

  /** A test kernel, or a user's, ran to its end. */
  void worked(long now) {
    proven = true;
    provenNanos = now;
    testFailures = 0;
  }

  boolean hasEverWorked() {
    return proven;
  }

  void workerStarted() {
    startFailures = 0;
  }

  /** Says whether the device is believed broken as of this failure. */
  boolean failed(boolean inTest, String why, long now) {
    reason = why;
    int failures = inTest ? ++testFailures : ++startFailures;
    retryNanos =
        now
            + Duration.ofSeconds(
                    Math.clamp(failures - FAILURES_TO_BELIEVE + 1, 0, MAX_RETRY_SECONDS))
                .toNanos();
    return failures == FAILURES_TO_BELIEVE;
  }

  boolean needsTest(long now) {
    return !proven || testFailures > 0 || now - provenNanos > TEST_AFTER_NANOS;
  }

  boolean mayStartWorker(long now) {
    return now - retryNanos >= 0;
  }

  /** Why no working worker can be had, or null. */
  @Nullable String failure() {
    return Math.max(startFailures, testFailures) >= FAILURES_TO_BELIEVE ? reason : null;
  }

  /**
   * Why it is down, or null if it is up. A full GPU refuses new workers while its old ones work.
   */
  @Nullable String downReason(boolean hasWorkers, long now) {
    if (failure() != null && (!hasWorkers || needsTest(now))) {
      return reason;
    }
    return proven ? null : PoolState.UNTESTED;
  }
}
