package io.clserve.pool;

import static java.util.Objects.requireNonNull;

import io.clserve.model.Tenant;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** One tenant's standing on one device. Guarded by the pool's lock. */
final class Share {
  private static final long MAX_GAP_NANOS = Duration.ofMillis(50).toNanos();
  private static final long CRASH_MEMORY_NANOS = Duration.ofSeconds(5).toNanos();
  private static final long BACKOFF_STEP_NANOS = Duration.ofMillis(100).toNanos();
  private static final int FREE_CRASHES = 3;
  private static final int MAX_BACKOFF_STEPS = 10;

  final Tenant tenant;
  final Map<Role, Deque<Ticket>> queues = new EnumMap<>(Role.class);

  /** Its seats that are on loan for work on the device. */
  final List<Seat> running = new ArrayList<>();

  /** The device time charged to it. Only its distance from others' matters. */
  long usedNanos;

  long lastReleaseNanos = System.nanoTime() - CRASH_MEMORY_NANOS;
  long lastHeldNanos;
  private int crashes;
  private long lastCrashNanos = lastReleaseNanos;

  Share(Tenant tenant) {
    this.tenant = tenant;
    for (Role role : Role.values()) {
      queues.put(role, new ArrayDeque<>());
    }
  }

  Deque<Ticket> queue(Role role) {
    return requireNonNull(queues.get(role));
  }

  int waiting() {
    return queue(Role.RUN).size() + queue(Role.HOME).size() + queue(Role.BUILD).size();
  }

  /** Removes the tickets that have waited as long as their callers will. */
  List<Ticket> takeOverdue(long now) {
    var overdue = new ArrayList<Ticket>();
    queues
        .values()
        .forEach(queue -> queue.removeIf(ticket -> ticket.isOverdue(now) && overdue.add(ticket)));
    return overdue;
  }

  /** How many executions it would have on the device if it could. */
  int demand() {
    return running.size() + queue(Role.RUN).size() + queue(Role.HOME).size();
  }

  /** Whether it wants the device now, or is only between two calls that keep the device busy. */
  boolean isContending(long now) {
    return demand() > 0 || isBetweenCalls(now);
  }

  boolean isBetweenCalls(long now) {
    return now - lastReleaseNanos < Math.min(lastHeldNanos, MAX_GAP_NANOS);
  }

  long usedUpTo(long partNanos) {
    long used = usedNanos;
    for (Seat seat : running) {
      used += partNanos - seat.sincePartNanos;
    }
    return used;
  }

  void crashed(long now) {
    crashes = now - lastCrashNanos < CRASH_MEMORY_NANOS ? crashes + 1 : 1;
    lastCrashNanos = now;
  }

  /** After a run of crashes, it waits a little for each new worker. Other tenants do not. */
  boolean isBackingOff(long now) {
    return now - lastCrashNanos
        < Math.clamp(crashes - FREE_CRASHES, 0, MAX_BACKOFF_STEPS) * BACKOFF_STEP_NANOS;
  }
}
