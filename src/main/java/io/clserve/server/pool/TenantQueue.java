package io.clserve.server.pool;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One tenant's leases on one device, and the time that it has used. Guarded by the pool's lock. */
final class TenantQueue {
  private static final long MAX_GAP_NANOS = Duration.ofMillis(50).toNanos();
  private static final long CRASH_MEMORY_NANOS = Duration.ofSeconds(5).toNanos();
  private static final long BACKOFF_STEP_NANOS = Duration.ofMillis(100).toNanos();

  /** How long a run keeps the home worker at least, so that it gets on among many small calls. */
  private static final long HOME_SLICE_NANOS = Duration.ofMillis(20).toNanos();

  private static final List<Role> DEVICE_ROLES = List.of(Role.RUN, Role.HOME, Role.CONTEXT);
  private static final int FREE_CRASHES = 3;
  private static final int MAX_BACKOFF_STEPS = 10;

  final Map<Role, Deque<Lease>> queues = new EnumMap<>(Role.class);

  /** Its leases for work on the device, which builds are not. */
  final List<Lease> running = new ArrayList<>();

  final ShortLaunches shortLaunches = new ShortLaunches();

  /** The device time charged to it. Only its distance from others' matters. */
  long usedNanos;

  long lastReleaseNanos;
  long lastHeldNanos;
  long lastPackNanos;

  /** How many runs ended at its last release. */
  int lastRuns;

  private int crashes;
  private long lastCrashNanos;

  TenantQueue(long now) {
    lastReleaseNanos = now - CRASH_MEMORY_NANOS;
    lastCrashNanos = lastReleaseNanos;
    lastPackNanos = lastReleaseNanos;
    for (Role role : Role.values()) {
      queues.put(role, new ArrayDeque<>());
    }
  }

  Deque<Lease> queue(Role role) {
    return requireNonNull(queues.get(role));
  }

  int waiting() {
    return waitingForDevice() + queue(Role.BUILD).size();
  }

  private int waitingForDevice() {
    return queue(Role.RUN).size() + queue(Role.HOME).size() + queue(Role.CONTEXT).size();
  }

  /** The roles in the order in which they are served. */
  List<Role> oldestFirst() {
    var roles = new ArrayList<Role>(queues.size());
    for (Role role : DEVICE_ROLES) {
      if (!queue(role).isEmpty()) {
        roles.add(role);
      }
    }
    roles.sort(
        (one, other) ->
            Long.signum(queue(one).element().queuedNanos - queue(other).element().queuedNanos));
    roles.add(Role.BUILD);
    return roles;
  }

  boolean hasPausedRun() {
    Deque<Lease> home = queue(Role.HOME);
    return !home.isEmpty() && home.stream().anyMatch(lease -> lease.hasPaused);
  }

  /** How many of its workers are on the device. One with a paused run counts. */
  int places() {
    boolean isHomeKept =
        hasPausedRun() && running.stream().noneMatch(lease -> lease.request.role() == Role.HOME);
    return running.size() + (isHomeKept ? 1 : 0);
  }

  @Nullable Lease firstTransfer() {
    return queue(Role.HOME).stream()
        .filter(lease -> lease.request.access() == Lease.Access.TRANSFER)
        .findFirst()
        .orElse(null);
  }

  /** Asks the run in its home worker to pause, if others wait and it has had its slice. */
  void shareHome(long now) {
    if (queue(Role.HOME).isEmpty()) {
      return;
    }
    for (Lease lease : running) {
      if (lease.request.role() == Role.HOME && now - lease.grantedNanos >= HOME_SLICE_NANOS) {
        lease.worker().askToPause();
      }
    }
  }

  /** All that wait by now go before all paused runs, and so wait for one of those at most. */
  void addPaused(Lease lease) {
    Deque<Lease> home = queue(Role.HOME);
    List<Lease> paused = home.stream().filter(other -> other.hasPaused).toList();
    home.removeIf(other -> other.hasPaused);
    home.addAll(paused);
    home.add(lease);
  }

  /** Removes the leases whose deadline has passed. */
  List<Lease> takeOverdue(long now) {
    var overdue = new ArrayList<Lease>();
    queues
        .values()
        .forEach(queue -> queue.removeIf(lease -> lease.isOverdue(now) && overdue.add(lease)));
    return overdue;
  }

  /** How many executions it would have on the device if it could. */
  int demand() {
    return running.size() + waitingForDevice();
  }

  /** Whether it wants the device now, or is only between two calls that keep the device busy. */
  boolean isContending(long now) {
    return demand() > 0 || isBetweenCalls(now);
  }

  boolean isBetweenCalls(long now) {
    return now - lastReleaseNanos < Math.min(lastHeldNanos, MAX_GAP_NANOS);
  }

  /** What it would be charged if its leases ended at that virtual time. */
  long usedUpTo(long virtualNanos) {
    long used = usedNanos;
    for (Lease lease : running) {
      used += virtualNanos - lease.grantedVirtualNanos;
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
