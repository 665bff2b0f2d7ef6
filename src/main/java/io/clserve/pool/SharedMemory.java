package io.clserve.pool;

import static java.util.Objects.requireNonNull;

import io.clserve.linux.SystemCallException;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A budget of shared memory. Segments are kept for their tenant's next request, because pinning
 * them is slow.
 */
public final class SharedMemory {
  private static final long MIN_BYTES = 64 << 10;
  private static final long IDLE_NANOS = Duration.ofSeconds(30).toNanos();
  private static final int MAX_IDLE_SEGMENTS = 512;

  private record Kind(Tenant tenant, long bytes) {}

  private final long budgetBytes;
  private final long shareBytes;
  private final String setting;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition freed = lock.newCondition();
  private final Map<Tenant, Long> heldBytes = new HashMap<>();
  private final Map<Kind, Deque<Segment>> idleByKind = new HashMap<>();
  private final SequencedMap<Segment, Long> idleSince = new LinkedHashMap<>();
  private volatile long totalHeldBytes;
  private long idleBytes;

  SharedMemory(long budgetBytes, long shareBytes, String setting) {
    this.budgetBytes = budgetBytes;
    this.shareBytes = shareBytes;
    this.setting = setting;
  }

  /** The most that one request can have. */
  public long maxBytes() {
    return shareBytes;
  }

  public long heldBytes() {
    return totalHeldBytes;
  }

  /** Waits for room, and refuses as overloaded if none comes. */
  public Segment take(Tenant tenant, long bytes, Duration wait) throws InterruptedException {
    return tryTake(tenant, bytes, wait)
        .orElseThrow(
            () ->
                new Problem(
                    Code.OVERLOADED,
                    "No room for %d bytes came free in the server's staging memory (clserve.limits.%s). Nothing ran; try again."
                        .formatted(bytes, setting)));
  }

  public Optional<Segment> tryTake(Tenant tenant, long bytes, Duration wait)
      throws InterruptedException {
    if (bytes > shareBytes) {
      throw Problem.tooLarge(
          "The request's data, at " + bytes + " bytes,", shareBytes, "bytes", setting);
    }
    var kind = new Kind(tenant, Math.min(roundUp(bytes), shareBytes));
    var evicted = new ArrayList<Segment>();
    lock.lock();
    try {
      long nanos = wait.toNanos();
      while (totalHeldBytes + kind.bytes > budgetBytes
          || heldBytes.getOrDefault(tenant, 0L) + kind.bytes > shareBytes) {
        if (nanos <= 0) {
          return Optional.empty();
        }
        nanos = freed.awaitNanos(nanos);
      }
      hold(tenant, kind.bytes);
      Deque<Segment> idle = idleByKind.get(kind);
      if (idle != null) {
        return Optional.of(removeIdle(idle.getLast()).retain());
      }
      while (totalHeldBytes + idleBytes > budgetBytes) {
        evicted.add(removeIdle(idleSince.firstEntry().getKey()));
      }
    } finally {
      lock.unlock();
    }
    evicted.forEach(Segment::destroy);
    try {
      return Optional.of(new Segment(this, tenant, kind.bytes).retain());
    } catch (SystemCallException _) {
      locked(() -> hold(tenant, -kind.bytes));
      return Optional.empty();
    }
  }

  /**
   * Sizes come in steps of at most a quarter, so that like requests reuse one segment and little is
   * wasted.
   */
  private static long roundUp(long bytes) {
    long step = Math.max(MIN_BYTES, Long.highestOneBit(bytes) / 4);
    return Math.max(1, Math.ceilDiv(bytes, step)) * step;
  }

  void giveBack(Segment segment) {
    locked(
        () -> {
          Kind kind = kindOf(segment);
          hold(kind.tenant, -kind.bytes);
          idleByKind.computeIfAbsent(kind, _ -> new ArrayDeque<>()).addLast(segment);
          idleSince.put(segment, System.nanoTime());
          idleBytes += kind.bytes;
        });
  }

  /** Frees segments that nobody has wanted for a while. */
  void trim() {
    var expired = new ArrayList<Segment>();
    locked(
        () -> {
          while (!idleSince.isEmpty()
              && (idleSince.size() > MAX_IDLE_SEGMENTS
                  || System.nanoTime() - idleSince.firstEntry().getValue() > IDLE_NANOS)) {
            expired.add(removeIdle(idleSince.firstEntry().getKey()));
          }
        });
    expired.forEach(Segment::destroy);
  }

  private void hold(Tenant tenant, long bytes) {
    heldBytes.merge(tenant, bytes, Long::sum);
    heldBytes.remove(tenant, 0L);
    totalHeldBytes = Math.addExact(totalHeldBytes, bytes);
    if (bytes < 0) {
      freed.signalAll();
    }
  }

  private Segment removeIdle(Segment segment) {
    Kind kind = kindOf(segment);
    Deque<Segment> idle = requireNonNull(idleByKind.get(kind));
    idle.removeLastOccurrence(segment);
    if (idle.isEmpty()) {
      idleByKind.remove(kind);
    }
    idleSince.remove(segment);
    idleBytes -= kind.bytes;
    return segment;
  }

  private static Kind kindOf(Segment segment) {
    return new Kind(segment.tenant, segment.memory().byteSize());
  }

  private void locked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }
}
