package io.clserve.server.contexts;

import java.util.Locale;

/** The event of a context's end. */
public record ContextEnded(String device, Reason reason) {
  /** Why it ended. */
  public enum Reason {
    /** Its client deleted it. */
    CLOSED,
    /** Its client hung up during a batch, or sent no heartbeat. */
    ABANDONED,
    CRASH,
    TIMEOUT,
    /** Its worker was killed, failed or went over a limit, or the server shut down. */
    WORKER;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
