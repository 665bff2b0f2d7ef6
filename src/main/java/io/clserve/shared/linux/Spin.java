package io.clserve.shared.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How a thread waits for something that is due sooner than it would wake from sleep.
 *
 * @param yields whether it offers its core to other threads between two looks
 */
public record Spin(long nanos, boolean yields) {
  public static final Spin NONE = new Spin(0, false);

  private static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final long LOST_CORE_NANOS = Duration.ofMillis(1).toNanos();
  private static final long MIN_PAUSE_NANOS = Duration.ofMillis(10).toNanos();
  private static final long MAX_PAUSE_NANOS = Duration.ofMillis(320).toNanos();

  private static volatile long pausedUntilNanos = System.nanoTime();
  private static long pauseNanos = MIN_PAUSE_NANOS;

  /** What a thread waits for. */
  public interface Condition<E extends Exception> {
    boolean holds() throws E;
  }

  /**
   * The way that suits this machine.
   *
   * @param time overrides the default
   * @param kernelsNeedCores whether the device is the CPU
   */
  public static Spin of(@Nullable Duration time, boolean kernelsNeedCores) {
    // The connection, the caller and the worker each take a core.
    boolean yields = kernelsNeedCores || CORES < 6;
    if (time != null) {
      return new Spin(time.toNanos(), yields);
    }
    if (!yields) {
      return new Spin(250_000, false);
    }
    // Under a container's quota the cores look idle, and spinning on them would use the quota up.
    return CORES == 1 || CORES < allowedCores() ? NONE : new Spin(1_000_000, true);
  }

  private static int allowedCores() {
    try (var arena = Arena.ofConfined()) {
      MemorySegment mask = arena.allocate(JAVA_LONG, 128);
      Libc.call("sched_getaffinity", 0, mask.byteSize(), mask.address());
      return Arrays.stream(mask.toArray(JAVA_LONG)).mapToInt(Long::bitCount).sum();
    }
  }

  /** Says whether the condition came to hold in time. If not, the caller should go to sleep. */
  public <E extends Exception> boolean until(Condition<E> condition) throws E {
    long start = System.nanoTime();
    for (long now = start; now - start < nanos && (!yields || now - pausedUntilNanos >= 0); ) {
      if (condition.holds()) {
        return true;
      }
      long before = now;
      if (yields) {
        Libc.attempt("sched_yield");
      } else {
        Thread.onSpinWait();
      }
      now = System.nanoTime();
      if (yields && now - before > LOST_CORE_NANOS) {
        pause(before, now);
      }
    }
    return false;
  }

  /**
   * A thread that yields waits out a busy thread's whole time slice, and one that wakes does not.
   * So this process stops spinning for a while, and for longer if the cores stay busy.
   */
  private static synchronized void pause(long lostAt, long now) {
    if (now - pausedUntilNanos >= 0) {
      boolean again = lostAt - pausedUntilNanos < MIN_PAUSE_NANOS;
      pauseNanos = again ? Math.min(2 * pauseNanos, MAX_PAUSE_NANOS) : MIN_PAUSE_NANOS;
      pausedUntilNanos = now + pauseNanos;
    }
  }
}
