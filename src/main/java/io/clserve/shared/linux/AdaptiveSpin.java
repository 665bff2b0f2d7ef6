package io.clserve.shared.linux;

/**
 * Spins for the next request only while requests have been coming soon enough for that to pay. A
 * race between threads costs no more than one wrong guess.
 */
public final class AdaptiveSpin {
  /** More than one, since a client may pause between short bursts. */
  private static final int MAX_LONG_WAITS = 4;

  private final Spin spin;
  private volatile long waitingSinceNanos = System.nanoTime();
  private volatile int longWaits;

  public AdaptiveSpin(Spin spin) {
    this.spin = spin;
  }

  /** Starts a wait, as {@link Spin#until} does. */
  public <E extends Exception> boolean until(Spin.Condition<E> condition) throws E {
    waitingSinceNanos = System.nanoTime();
    return longWaits < MAX_LONG_WAITS && spin.until(condition);
  }

  /** Ends the wait, whether its thread spun or slept. */
  public void arrived() {
    // Waking from sleep makes a wait longer than it would have been with the spin.
    boolean wasShort = System.nanoTime() - waitingSinceNanos < 4 * spin.nanos();
    longWaits = wasShort ? 0 : Math.min(longWaits + 1, MAX_LONG_WAITS);
  }
}
