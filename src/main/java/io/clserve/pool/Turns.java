package io.clserve.pool;

import io.clserve.model.Tenant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides whose turn it is on a device. Guarded by the pool's lock.
 *
 * <p>Two busy processes on a GPU do a quarter of the small calls that one does. So an execution has
 * the device to itself until it has run for the spill time, and only then may another start beside
 * it.
 */
final class Turns {
  /** How far ahead a tenant may get before the turn passes, since changing processes is slow. */
  private static final long SLICE_NANOS = Duration.ofMillis(5).toNanos();

  /** How far ahead a tenant may get before it waits even though the device has room. */
  private static final long SLACK_NANOS = Duration.ofMillis(20).toNanos();

  /**
   * Any lead beyond this is forgiven, so that one long kernel does not lock its tenant out for as
   * long.
   */
  private static final long MAX_LEAD_NANOS = Duration.ofSeconds(1).toNanos();

  /** How far behind a tenant can stay over a short pause. */
  private static final long MAX_CREDIT_NANOS = Duration.ofMillis(200).toNanos();

  /** The longest that a timed run keeps others off the device, or waits for one of them to end. */
  private static final long ALONE_NANOS = Duration.ofSeconds(2).toNanos();

  private final Map<Tenant, Share> shares = new HashMap<>();
  private final int lanes;
  private final int maxRunning;
  private final long spillNanos;
  private @Nullable Share last;
  private long busySinceNanos;
  private long busyNanos;
  private int running;

  /**
   * A clock that goes slower the more executions share the device, and so times each one's part.
   */
  private long partNanos;

  private long partClockSetNanos;

  /**
   * @param lanes short executions at once
   * @param maxRunning executions of one tenant at once
   */
  Turns(int lanes, int maxRunning, Duration spillAfter) {
    this.lanes = lanes;
    this.maxRunning = maxRunning;
    this.spillNanos = spillAfter.toNanos();
  }

  Collection<Share> shares() {
    return shares.values();
  }

  /**
   * The tenant's share, level with the others': it can neither save up time nor owe it from long
   * ago.
   */
  Share join(Tenant tenant, long now) {
    Share share = shares.computeIfAbsent(tenant, Share::new);
    if (!share.isContending(now)) {
      // A rival that has only paused counts too, or it would owe all that it used while it was
      // alone.
      long least =
          leastUsedAmong(
              share,
              other -> other.isContending(now) || now - other.lastReleaseNanos <= MAX_LEAD_NANOS,
              now);
      share.usedNanos =
          now - share.lastReleaseNanos > MAX_LEAD_NANOS
              ? least
              : Math.clamp(share.usedNanos, least - MAX_CREDIT_NANOS, least + MAX_LEAD_NANOS);
    }
    return share;
  }

  /** The shares that are waiting, whoever is next first. */
  @SuppressWarnings("ReferenceEquality")
  List<Share> waitingInOrder() {
    var waiting = new ArrayList<Share>();
    for (Share share : shares.values()) {
      if (share.waiting() > 0) {
        waiting.add(share);
      }
    }
    waiting.sort(
        Comparator.comparingLong(share -> share.usedNanos - (share == last ? SLICE_NANOS : 0)));
    return waiting;
  }

  boolean mayStart(Share share, long now) {
    int young = 0;
    int allowed = maxRunning;
    boolean awaited = false;
    for (Share other : shares.values()) {
      for (Seat seat : other.running) {
        young += now - seat.sinceNanos < spillNanos ? 1 : 0;
        if (seat.alone && now - seat.sinceNanos < ALONE_NANOS) {
          return false;
        }
      }
      // Drivers share a device among processes, so more workers than a rival uses would be a larger
      // share.
      if (!other.equals(share) && other.isContending(now)) {
        allowed = Math.min(allowed, Math.max(1, other.demand()));
        awaited |= other.isBetweenCalls(now);
      }
    }
    return young < lanes
        && share.running.size() < allowed
        && ((running == 0 && !awaited)
            || share.usedNanos - leastUsedBesides(share, now) <= SLACK_NANOS);
  }

  /** Whether nothing is running whose end a timed run should wait for. */
  boolean isClear(long now) {
    return shares.values().stream()
        .flatMap(share -> share.running.stream())
        .allMatch(seat -> now - seat.sinceNanos >= ALONE_NANOS);
  }

  void started(Share share, Seat seat, long now) {
    seat.worker.accompanied = running > 0;
    if (running > 0) {
      shares
          .values()
          .forEach(other -> other.running.forEach(each -> each.worker.accompanied = true));
    }
    seat.sincePartNanos = partClock(now);
    seat.overlapped = running > share.running.size();
    share.running.add(seat);
    last = share;
    if (running++ == 0) {
      busySinceNanos = now;
    }
  }

  void finished(Share share, Seat seat, long deviceNanos, long now) {
    if (share.running.remove(seat)) {

      share.lastReleaseNanos = now;
      share.lastHeldNanos = now - seat.sinceNanos;
      long part = partClock(now) - seat.sincePartNanos;
      share.usedNanos += seat.overlapped && deviceNanos > 0 ? Math.min(part, deviceNanos) : part;
      share.usedNanos = Math.min(share.usedNanos, leastUsedBesides(share, now) + MAX_LEAD_NANOS);
      if (--running == 0) {
        busyNanos += now - busySinceNanos;
      }
    }
  }

  private long partClock(long now) {
    if (running > 0) {
      partNanos += (now - partClockSetNanos) / running;
    }
    partClockSetNanos = now;
    return partNanos;
  }

  /** The time for which at least one execution was on the device. */
  Duration busy(long now) {
    return Duration.ofNanos(busyNanos + (running > 0 ? now - busySinceNanos : 0));
  }

  /** The least that a rival has used, or the share's own use if it has no rival. */
  private long leastUsedBesides(Share share, long now) {
    return leastUsedAmong(share, other -> other.isContending(now), now);
  }

  private long leastUsedAmong(Share share, Predicate<Share> isRival, long now) {
    long least = Long.MAX_VALUE;
    for (Share other : shares.values()) {
      if (!other.equals(share) && isRival.test(other)) {
        least = Math.min(least, other.usedUpTo(partClock(now)));
      }
    }
    return least == Long.MAX_VALUE ? share.usedNanos : least;
  }
}
