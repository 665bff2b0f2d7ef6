package io.clserve.server.process;

import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Status;
import java.time.Duration;

/**
 * Decides when a run is asked to end, and when its worker is killed. After a time-out or a cancel
 * the steps are: stop after the round, abort after the launch, kill. Its clock is the time for
 * which the run's kernels have had the device, so pauses and transfers do not count.
 */
final class RunWatch {
  /** For any launch. */
  private static final long SHORT_GRACE_NANOS = Duration.ofMillis(200).toNanos();

  /** For a round, and then for a launch, where a result or resident buffers depend on it. */
  private static final Duration GRACE = Duration.ofSeconds(3);

  private static final long NOT_YET = -1;

  private final Submission submission;
  private final EarlyEnd earlyEnd;
  private final ProcessWorker worker;
  private final long timeoutNanos;
  private boolean cancelled;
  private long ranNanos;
  private long ranBeforePauseNanos;
  private long heldBeforePauseNanos;
  private long steps;
  private long lastStepNanos;
  private long endingSinceNanos = NOT_YET;

  RunWatch(Submission submission, ProcessWorker worker) {
    this.submission = submission;
    this.earlyEnd = submission.earlyEnd();
    this.worker = worker;
    this.timeoutNanos = submission.timeout().toNanos();
  }

  /** The longest that its kernels can still run, by the server's own clock. */
  Duration remaining() {
    return GRACE.plusNanos(timeoutNanos + roundGraceNanos() - heldBeforePauseNanos);
  }

  /** When it next needs a look, at the latest. */
  long nanosUntilDue() {
    return endingSinceNanos == NOT_YET ? timeoutNanos - ranNanos : SHORT_GRACE_NANOS / 4;
  }

  void cancel() {
    cancelled = true;
  }

  /** Reads how far the run is, and {@link #ask}s. */
  void look(Status status) {
    note(status.runningNanos(), status.stepsDone());
    ask(status);
  }

  /** Takes the time since it last began or resumed, and all its steps so far. */
  void note(long runningNanos, long stepsDone) {
    ranNanos = Math.max(ranNanos, ranBeforePauseNanos + runningNanos);
    if (stepsDone > steps) {
      steps = stepsDone;
      lastStepNanos = ranNanos;
      submission.progress().accept(steps);
    }
  }

  /** Tells the worker where to end the run, if it is to end early. */
  void ask(Status status) {
    if (endingSinceNanos == NOT_YET && (cancelled || ranNanos >= timeoutNanos)) {
      endingSinceNanos = ranNanos;
    }
    if (endingSinceNanos != NOT_YET && ranNanos - endingSinceNanos >= roundGraceNanos()) {
      status.askToAbort();
    } else if (endingSinceNanos != NOT_YET || earlyEnd.isAskedToStop().getAsBoolean()) {
      status.askToStop();
    }
  }

  /** Only a run in a home worker is ever asked to. */
  boolean mayPause() {
    return earlyEnd.residents() != null;
  }

  void paused(Status status, long heldNanos) {
    if (heldBeforePauseNanos > 0) {
      // Resuming counts too, or over many pauses remaining() would run out before the time-out.
      note(heldNanos, steps);
    }
    look(status);
    ranBeforePauseNanos = ranNanos;
    heldBeforePauseNanos += heldNanos;
  }

  private boolean wantsResult() {
    return earlyEnd.stopsOnTimeout() && !cancelled;
  }

  private long roundGraceNanos() {
    if (wantsResult()) {
      return Math.max(timeoutNanos, GRACE.toNanos());
    }
    return earlyEnd.residents() == null ? 0 : GRACE.toNanos();
  }

  boolean mustKill() {
    if (endingSinceNanos == NOT_YET) {
      return false;
    }
    long ending = ranNanos - endingSinceNanos;
    // A lone launch that is late has most likely hung. A pipeline may just be in its next one.
    Command.Run run = submission.run();
    boolean isOneLaunch = run.steps().size() == 1 && run.rounds() == 1;
    long launchGrace = wantsResult() || !isOneLaunch ? roundGraceNanos() : 0;
    return ending >= SHORT_GRACE_NANOS
        && (ranNanos - lastStepNanos >= launchGrace
            || ending >= roundGraceNanos() + GRACE.toNanos());
  }

  /** Lets the owner save what it can, and says why the worker is killed. */
  ExitReason prepareKill() throws InterruptedException {
    ExitReason cause = cancelled ? ExitReason.CANCELLED : ExitReason.TIMEOUT;
    if (earlyEnd.residents() != null) {
      earlyEnd
          .residents()
          .beforeKill(worker, (handle, file, bytes) -> worker.rescue(handle, file, bytes, cause));
    }
    return cause;
  }

  /** What the worker's last reply means to the run's owner. */
  Reply outcome(Reply last) throws InterruptedException {
    Reply outcome = last;
    if (last instanceof Reply.Ran ran && (cancelled || isLate(ran))) {
      submission.progress().accept(ran.flow().steps());
      if (earlyEnd.residents() != null) {
        earlyEnd.residents().endedEarly(ran);
      }
      outcome = new Reply.Failed(Reply.Fault.TIMEOUT, "", -1);
    }
    throwIfCancelled();
    return outcome;
  }

  /** The same for the loss of the worker. */
  WorkerLost outcome(WorkerLost lost) throws InterruptedException {
    throwIfCancelled();
    return heldBeforePauseNanos > 0 && lost.exitReason() == ExitReason.SHUTDOWN
        ? new WorkerLost(ExitReason.SHUTDOWN, true, "It was paused")
        : lost;
  }

  private void throwIfCancelled() throws InterruptedException {
    if (cancelled) {
      throw new InterruptedException();
    }
  }

  private boolean isLate(Reply.Ran ran) {
    return switch (ran.flow().ending()) {
      // PoCL compiles inside a first launch, which is no time on the device.
      case COMPLETE ->
          endingSinceNanos != NOT_YET && !wantsResult() && ran.kernelNanos() >= timeoutNanos;
      case STOPPED -> !wantsResult() && !earlyEnd.isAskedToStop().getAsBoolean();
      case ABORTED -> true;
    };
  }
}
