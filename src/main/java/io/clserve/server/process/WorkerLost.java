package io.clserve.server.process;

/** A worker ended while a command was with it. */
public final class WorkerLost extends RuntimeException {
  private final ExitReason exitReason;
  private final boolean inUsersCode;

  WorkerLost(ExitReason exitReason, boolean inUsersCode, String message) {
    super(message, null, false, false);
    this.exitReason = exitReason;
    this.inUsersCode = inUsersCode;
  }

  public ExitReason exitReason() {
    return exitReason;
  }

  /** Whether the request's own kernel or build had started, and is the cause. */
  public boolean isCallersFault() {
    return inUsersCode && exitReason.isChargeable();
  }

  public boolean inUsersCode() {
    return inUsersCode;
  }
}
