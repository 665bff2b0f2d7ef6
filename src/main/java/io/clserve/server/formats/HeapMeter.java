package io.clserve.server.formats;

import io.clserve.server.memory.Budget;
import io.clserve.server.memory.SegmentRange;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.function.Supplier;

/**
 * Counts the heap that a request's sources, names and steps take while it is parsed, against the
 * budget {@code text-memory}. Its data stays in the body.
 */
public final class HeapMeter {
  /** Requests up to this size never wait, and are not counted. Larger ones grow in such steps. */
  private static final long STEP_BYTES = 32 << 10;

  private static final ScopedValue<HeapMeter> CURRENT = ScopedValue.newInstance();

  private static final class NoRoom extends RuntimeException {}

  private final Budget.Reservation reserved;
  private long usedBytes;

  private HeapMeter(Budget.Reservation reserved) {
    this.reserved = reserved;
  }

  /**
   * Parses a body, and keeps the reservation until the body's segment is returned. To wait while
   * holding a part could deadlock, so a parse that runs out of room gives back all of it, waits for
   * more, and starts again.
   */
  public static <T> T parse(Budget budget, Tenant tenant, SegmentRange body, Supplier<T> parsing)
      throws InterruptedException {
    Budget.Reservation reserved = budget.tryReserve(tenant, 0).orElseThrow();
    while (true) {
      var meter = new HeapMeter(reserved);
      body.segment().whenReturned(reserved::close);
      try {
        T parsed = ScopedValue.where(CURRENT, meter).call(parsing::get);
        reserved.shrinkTo(meter.usedBytes);
        return parsed;
      } catch (NoRoom _) {
        reserved.close();
      }
      if (meter.usedBytes > budget.maxBytes()) {
        throw Problem.tooLarge(
            "The request's text, data aside,", budget.maxBytes(), "bytes", "text-memory");
      }
      long guess = Math.max(body.bytes(), 2 * meter.usedBytes);
      reserved = budget.reserve(tenant, Math.min(guess, budget.maxBytes()));
    }
  }

  static void add(long bytes) {
    if (CURRENT.isBound()) {
      HeapMeter meter = CURRENT.get();
      meter.usedBytes += bytes;
      if (meter.usedBytes > meter.reserved.bytes() + STEP_BYTES
          && !meter.reserved.tryGrowTo(meter.usedBytes)) {
        throw new NoRoom();
      }
    }
  }
}
