package io.clserve.server.pool;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How long a request may wait, over all of its waits: for a build, for its turn on a buffer, and
 * for each worker. The time for which it works does not count.
 */
public final class Deadline {
  private final Duration limit;
  private final AtomicLong spentNanos = new AtomicLong();

  public Deadline(Duration limit) {
    this.limit = limit;
  }

  /** One that is never reached. */
  public static Deadline none() {
    return new Deadline(Duration.ofDays(365));
  }

  Deadline renewed() {
    return new Deadline(limit);
  }

  long remainingNanos() {
    return limit.toNanos() - spentNanos.get();
  }

  void spend(long nanos) {
    spentNanos.addAndGet(nanos);
  }

  /** Waits for an event that cannot fail, and says whether it came in time. */
  public boolean await(Future<?> event) throws InterruptedException {
    long start = System.nanoTime();
    try {
      event.get(remainingNanos(), TimeUnit.NANOSECONDS);
      return true;
    } catch (ExecutionException | TimeoutException _) {
      return false;
    } finally {
      spend(System.nanoTime() - start);
    }
  }

  /** The refusal, given what did not happen in time. */
  public Problem missed(String what) {
    return new Problem(
        Code.OVERLOADED,
        "%s within %d ms (clserve.limits.queue-wait). Nothing ran; try again."
            .formatted(what, limit.toMillis()));
  }
}
