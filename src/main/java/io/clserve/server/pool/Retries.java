package io.clserve.server.pool;

import io.clserve.server.process.ExitReason;
import io.clserve.server.process.WorkerLost;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;

/** Decides whether work that has lost its worker is done again with another. */
final class Retries {
  private static final int ATTEMPTS = 4;

  private Retries() {}

  /** Returns if it may have another attempt, and otherwise throws what its caller is told. */
  static void requireAnother(WorkerLost lost, int attempt, DevicePool pool) {
    if (lost.exitReason() == ExitReason.SHUTDOWN) {
      throw lost.inUsersCode()
          ? new Problem(
              Code.OUTCOME_UNKNOWN,
              "The server shut down while this was running, after clserve.shutdown-grace.")
          : DevicePool.shuttingDown();
    }
    // A kernel that is killed every time is being killed for its memory.
    if (lost.isCallersFault()
        || (attempt == ATTEMPTS && lost.inUsersCode() && lost.exitReason() == ExitReason.KILLED)) {
      throw lost;
    }
    if (attempt == ATTEMPTS) {
      throw pool.unavailable(lost.exitReason().sentence() + ": " + lost.getMessage());
    }
  }
}
