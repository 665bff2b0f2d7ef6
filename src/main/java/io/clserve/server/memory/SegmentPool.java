package io.clserve.server.memory;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.shared.linux.SystemCallException;
import io.clserve.shared.model.Tenant;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * Shared memory within a budget. A segment is kept for its tenant's next request, because pinning
 * one is slow.
 */
public final class SegmentPool {
  private static final long MIN_BYTES = 64 << 10;
  private static final long IDLE_NANOS = Duration.ofSeconds(30).toNanos();
  private static final int MAX_IDLE_SEGMENTS = 512;

  private record Kind(Tenant tenant, long bytes) {}

  private final Budget budget;

  @GuardedBy("this")
  private final Map<Kind, Deque<Segment>> idleByKind = new HashMap<>();

  @GuardedBy("this")
  private final SequencedMap<Segment, Long> idleSince = new LinkedHashMap<>();

  @GuardedBy("this")
  private long idleBytes;

  SegmentPool(Budget budget) {
    this.budget = budget;
  }

  public Budget budget() {
    return budget;
  }

  /** Waits for room, as {@link Budget#reserve} does. */
  public Segment take(Tenant tenant, long bytes) throws InterruptedException {
    return segment(tenant, budget.reserve(tenant, sizeFor(bytes, 0)));
  }

  /** As {@link Budget#tryReserve}, but what can never fit is refused. */
  public Optional<Segment> tryTake(Tenant tenant, long bytes) {
    return budget.tryReserve(tenant, sizeFor(bytes, 0)).map(reserved -> segment(tenant, reserved));
  }

  /** Waits once for the room of all the segments that a task will hold at one time. */
  public Workspace reserve(Tenant tenant, long... segmentBytes) throws InterruptedException {
    long total = 0;
    for (long bytes : segmentBytes) {
      total += sizeFor(bytes, total);
    }
    return new Workspace(this, tenant, budget.reserve(tenant, total));
  }

  /**
   * Sizes come in steps of at most a quarter, so that like requests reuse one segment and little is
   * wasted.
   */
  long sizeFor(long bytes, long heldBytes) {
    budget.requireFit(heldBytes + Math.max(1, bytes));
    long step = Math.max(MIN_BYTES, Long.highestOneBit(bytes) / 4);
    return Math.min(Math.max(1, Math.ceilDiv(bytes, step)) * step, budget.maxBytes() - heldBytes);
  }

  private Segment segment(Tenant tenant, Budget.Reservation reserved) {
    return segment(tenant, reserved.bytes(), reserved::close);
  }

  /** An idle segment or a new one, for room that has been reserved. */
  Segment segment(Tenant tenant, long bytes, Runnable release) {
    try {
      Segment segment = takeIdle(new Kind(tenant, bytes));
      if (segment == null) {
        trim();
        segment = new Segment(this, tenant, bytes);
      }
      segment.whenReturned(release);
      return segment.retain();
    } catch (SystemCallException | OutOfMemoryError _) {
      release.run();
      throw budget.noRoom(bytes);
    }
  }

  private synchronized @Nullable Segment takeIdle(Kind kind) {
    Deque<Segment> idle = idleByKind.get(kind);
    return idle == null ? null : removeIdle(idle.getLast());
  }

  synchronized void keep(Segment segment) {
    Kind kind = kindOf(segment);
    idleByKind.computeIfAbsent(kind, _ -> new ArrayDeque<>()).addLast(segment);
    idleSince.put(segment, System.nanoTime());
    idleBytes += kind.bytes;
  }

  /** Frees the idle segments that are too old or too many, or whose room has been reserved. */
  void trim() {
    for (Segment surplus = takeSurplus(); surplus != null; surplus = takeSurplus()) {
      surplus.destroy();
    }
  }

  private synchronized @Nullable Segment takeSurplus() {
    Map.Entry<Segment, Long> oldest = idleSince.firstEntry();
    return oldest != null
            && (budget.heldBytes() + idleBytes > budget.totalBytes
                || idleSince.size() > MAX_IDLE_SEGMENTS
                || System.nanoTime() - oldest.getValue() > IDLE_NANOS)
        ? removeIdle(oldest.getKey())
        : null;
  }

  @GuardedBy("this")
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
}
