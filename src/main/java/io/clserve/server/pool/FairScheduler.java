package io.clserve.server.pool;

import io.clserve.shared.model.Tenant;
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
final class FairScheduler {
  /** How far ahead a tenant may get before the turn passes, since changing processes is slow. */
  static final long SLICE_NANOS = Duration.ofMillis(5).toNanos();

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
  private static final long EXCLUSIVE_NANOS = Duration.ofSeconds(2).toNanos();

  /** How long a tenant keeps its turn after a pack, whose callers come back within this time. */
  static final long PACK_GAP_NANOS = 300_000;

  private final Map<Tenant, TenantQueue> tenants = new HashMap<>();
  private final int lanes;
  private final int maxRunning;
  private final long spillNanos;
  private @Nullable TenantQueue last;
  private long busySinceNanos;
  private long busyNanos;
  private int running;

  /**
   * Virtual time, as in fair queueing: with n leases on the device, it runs at 1/n of real time.
   */
  private long virtualNanos;

  private long virtualUpdatedNanos;

  /**
   * @param lanes short executions at once
   * @param maxRunning executions of one tenant at once
   */
  FairScheduler(int lanes, int maxRunning, Duration spillAfter) {
    this.lanes = lanes;
    this.maxRunning = maxRunning;
    this.spillNanos = spillAfter.toNanos();
  }

  Collection<TenantQueue> tenants() {
    return tenants.values();
  }

  /**
   * The tenant's queue. After a pause its charge is brought near the others', so that it can
   * neither save up time nor owe it from long ago.
   */
  TenantQueue join(Tenant name, long now) {
    TenantQueue tenant = tenants.computeIfAbsent(name, _ -> new TenantQueue(now));
    if (!tenant.isContending(now)) {
      // A rival that has only paused counts too. Otherwise it would come back in debt for all the
      // time that it had the device to itself.
      long least =
          leastUsedAmong(
              tenant,
              other -> other.isContending(now) || now - other.lastReleaseNanos <= MAX_LEAD_NANOS,
              now);
      tenant.usedNanos =
          now - tenant.lastReleaseNanos > MAX_LEAD_NANOS
              ? least
              : Math.clamp(tenant.usedNanos, least - MAX_CREDIT_NANOS, least + MAX_LEAD_NANOS);
    }
    return tenant;
  }

  /** Drops the tenants that have no lease, no worker and no recent crash. */
  void forgetIdle(List<PooledWorker> workers, long now) {
    tenants
        .values()
        .removeIf(
            tenant ->
                tenant.waiting() == 0
                    && tenant.running.isEmpty()
                    && !tenant.isBackingOff(now)
                    && workers.stream().noneMatch(pooled -> tenant.equals(pooled.tenant)));
  }

  int waiting() {
    int waiting = 0;
    for (TenantQueue tenant : tenants.values()) {
      waiting += tenant.waiting();
    }
    return waiting;
  }

  /** A full queue still takes a tenant that has less than its even part of it. */
  boolean admits(TenantQueue tenant, int depth) {
    if (waiting() < depth) {
      return true;
    }
    long rivals =
        tenants.values().stream()
            .filter(other -> !other.equals(tenant) && other.waiting() > 0)
            .count();
    return tenant.waiting() < Math.max(1, depth / (1 + rivals));
  }

  /** The tenants that are waiting, the least charged first. */
  @SuppressWarnings("ReferenceEquality")
  List<TenantQueue> waitingInOrder() {
    var waiting = new ArrayList<TenantQueue>();
    for (TenantQueue tenant : tenants.values()) {
      if (tenant.waiting() > 0) {
        waiting.add(tenant);
      }
    }
    waiting.sort(
        Comparator.comparingLong(tenant -> tenant.usedNanos - (tenant == last ? SLICE_NANOS : 0)));
    return waiting;
  }

  /** The lease of a role that may start now. A transfer passes those that may not. */
  @Nullable Lease next(TenantQueue tenant, Role role, long now) {
    Lease first = tenant.queue(role).peek();
    if (first == null || role == Role.BUILD || mayStart(tenant, first.request, now)) {
      return first;
    }
    Lease transfer = role == Role.HOME ? tenant.firstTransfer() : null;
    return transfer != null && mayStart(tenant, transfer.request, now) ? transfer : null;
  }

  boolean mayStart(TenantQueue tenant, Lease.Request request, long now) {
    if (isKeptFrom(tenant, now)) {
      return false;
    }
    int young = 0;
    int allowed = maxRunning;
    boolean awaited = false;
    for (TenantQueue other : tenants.values()) {
      for (Lease lease : other.running) {
        young += now - lease.grantedNanos < spillNanos ? 1 : 0;
        if (lease.request.isExclusive() && now - lease.grantedNanos < EXCLUSIVE_NANOS) {
          return false;
        }
      }
      // Drivers divide a device by process, so a tenant gets no more workers than its rival uses.
      if (!other.equals(tenant) && other.isContending(now)) {
        allowed = Math.min(allowed, Math.max(1, other.demand()));
        awaited |= other.isBetweenCalls(now);
      }
    }
    // A paused run would not have left the device, so its worker goes on without a new turn.
    if (request.role() == Role.HOME && tenant.hasPausedRun()) {
      return true;
    }
    return young < lanes
        && (tenant.places() < allowed || request.access() == Lease.Access.TRANSFER)
        && ((running == 0 && !awaited)
            || tenant.usedNanos - leastUsedBesides(tenant, now) <= SLACK_NANOS);
  }

  private boolean isKeptFrom(TenantQueue tenant, long now) {
    TenantQueue keeper = betweenPacks(now);
    return keeper != null
        && !keeper.equals(tenant)
        && keeper.usedNanos - SLICE_NANOS < tenant.usedNanos;
  }

  /** The tenant whose turn it is, if its pack has only just ended. */
  private @Nullable TenantQueue betweenPacks(long now) {
    return last != null && now - last.lastPackNanos < PACK_GAP_NANOS ? last : null;
  }

  /** Whether the device is idle only because a tenant keeps its turn after a pack. */
  boolean isKeptIdle(long now) {
    return running == 0 && betweenPacks(now) != null && waiting() > 0;
  }

  /** Whether nothing is running whose end a timed run should wait for. */
  boolean isClear(long now) {
    return tenants.values().stream()
        .flatMap(tenant -> tenant.running.stream())
        .allMatch(lease -> now - lease.grantedNanos >= EXCLUSIVE_NANOS);
  }

  /** Whether just one lease is on the device. */
  boolean isAlone() {
    return running == 1;
  }

  void started(TenantQueue tenant, Lease lease, long now) {
    lease.overlapped = running > tenant.running.size();
    tenant.running.add(lease);
    lease.grantedVirtualNanos = virtualTime(now);
    if (running > 0) {
      tenants.values().forEach(other -> other.running.forEach(each -> each.accompanied = true));
    }
    last = tenant;
    if (running++ == 0) {
      busySinceNanos = now;
    }
  }

  /**
   * Beside another tenant, the length of a lease overstates its use, so the device's time caps it.
   */
  void finished(TenantQueue tenant, Lease lease, long now) {
    if (tenant.running.remove(lease)) {
      tenant.lastReleaseNanos = now;
      tenant.lastRuns = lease.pack == null ? 1 : lease.pack.leases.size();
      if (lease.pack != null) {
        tenant.lastPackNanos = now;
      }
      tenant.lastHeldNanos = now - lease.grantedNanos;
      long held = virtualTime(now) - lease.grantedVirtualNanos;
      tenant.usedNanos +=
          lease.overlapped && lease.deviceNanos > 0 ? Math.min(held, lease.deviceNanos) : held;
      tenant.usedNanos = Math.min(tenant.usedNanos, leastUsedBesides(tenant, now) + MAX_LEAD_NANOS);
      if (--running == 0) {
        busyNanos += now - busySinceNanos;
      }
    }
  }

  private long virtualTime(long now) {
    if (running > 0) {
      virtualNanos += (now - virtualUpdatedNanos) / running;
    }
    virtualUpdatedNanos = now;
    return virtualNanos;
  }

  /** The time for which at least one execution was on the device. */
  Duration busy(long now) {
    return Duration.ofNanos(busyNanos + (running > 0 ? now - busySinceNanos : 0));
  }

  /** The least that a rival has used, or the tenant's own use if it has no rival. */
  private long leastUsedBesides(TenantQueue tenant, long now) {
    return leastUsedAmong(tenant, other -> other.isContending(now), now);
  }

  private long leastUsedAmong(TenantQueue tenant, Predicate<TenantQueue> isRival, long now) {
    long least = Long.MAX_VALUE;
    for (TenantQueue other : tenants.values()) {
      if (!other.equals(tenant) && isRival.test(other)) {
        least = Math.min(least, other.usedUpTo(virtualTime(now)));
      }
    }
    return least == Long.MAX_VALUE ? tenant.usedNanos : least;
  }
}
