package io.clserve.pool;

/** A worker ended while a command was with it. */
public final class WorkerLost extends RuntimeException {
  private final Death death;
  private final boolean inUsersCode;

  WorkerLost(Death death, boolean inUsersCode, String message) {
    super(message, null, false, false);
    this.death = death;
    this.inUsersCode = inUsersCode;
  }

  public Death death() {
    return death;
  }

  /** Whether the request's own kernel or build had started, and is the cause. */
  public boolean isCallersFault() {
    return inUsersCode && death.isChargeable();
  }

  boolean inUsersCode() {
    return inUsersCode;
  }
}
