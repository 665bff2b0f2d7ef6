package io.clserve.server.process;

import java.util.Locale;

/** Why a worker ended. */
public enum ExitReason {
  CRASH("a kernel crashed its worker"),
  TIMEOUT("its worker was ended because a kernel or build ran out of time"),
  CANCELLED("its worker was ended to cancel a job"),
  LIMIT("its worker went over its limit of memory or threads"),
  KILLED("its worker was killed or stopped from outside"),
  FAULT("its worker failed through a fault of the machine"),
  RETIRED("its worker was retired"),
  SHUTDOWN("the server shut down");

  private final String sentence;

  ExitReason(String sentence) {
    this.sentence = sentence;
  }

  public String sentence() {
    return sentence;
  }

  /** Whether the request that was running could have caused it. */
  public boolean isChargeable() {
    return this == CRASH || this == TIMEOUT || this == LIMIT;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
