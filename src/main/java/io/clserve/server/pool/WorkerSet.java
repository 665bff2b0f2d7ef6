package io.clserve.server.pool;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The workers of one device: who has which, and which can go. Guarded by the pool's lock. */
final class WorkerSet {
  /** A worker that was used this recently is not taken from its tenant for another's second one. */
  private static final long WARM_NANOS = Duration.ofSeconds(1).toNanos();

  final List<PooledWorker> all = new ArrayList<>();
  private final int maxWorkers;

  WorkerSet(int maxWorkers) {
    this.maxWorkers = maxWorkers;
  }

  /** Those that are the pool's to give out, and that count toward its size. */
  private Stream<PooledWorker> shared() {
    return all.stream().filter(pooled -> pooled.role != Role.CONTEXT);
  }

  int sharedCount() {
    int count = 0;
    for (PooledWorker pooled : all) {
      count += pooled.role == Role.CONTEXT ? 0 : 1;
    }
    return count;
  }

  List<PoolState.Member> members() {
    return all.stream()
        .filter(pooled -> pooled.worker.exitReason() == null)
        .map(
            pooled ->
                new PoolState.Member(
                    pooled.worker.pid(),
                    pooled.state(),
                    pooled.tenant == null ? null : pooled.role))
        .toList();
  }

  /** The worker that a lease can have now. That may be a spare, which becomes the tenant's. */
  @Nullable PooledWorker workerFor(TenantQueue tenant, Lease lease, long now) {
    if (lease.dedicated != null) {
      // Even if it has ended, which its first command will show.
      return lease.dedicated.use == PooledWorker.Use.NONE ? lease.dedicated : null;
    }
    Role role = lease.request.role();
    PooledWorker idle = idle(tenant, role);
    return idle == null && mayGrow(tenant, role, now) ? adoptSpare(tenant, role) : idle;
  }

  /** Whether the tenant may have one more worker of this role. */
  boolean mayGrow(TenantQueue tenant, Role role, long now) {
    int most =
        switch (role) {
          case CONTEXT -> 0;
          case HOME -> 1;
          case BUILD -> Math.clamp(maxWorkers / 2, 2, Role.MAX_BUILDERS);
          case RUN -> maxWorkers;
        };
    return count(tenant, role) < most && !tenant.isBackingOff(now);
  }

  /** The tenant's idle worker that was used last, and so is the hot one. */
  private @Nullable PooledWorker idle(TenantQueue tenant, Role role) {
    PooledWorker best = null;
    for (PooledWorker pooled : all) {
      if (tenant.equals(pooled.tenant)
          && pooled.role == role
          && pooled.isIdle()
          && (best == null || pooled.sinceNanos - best.sinceNanos > 0)) {
        best = pooled;
      }
    }
    return best;
  }

  int count(TenantQueue tenant, Role role) {
    int count = 0;
    for (PooledWorker pooled : all) {
      count +=
          tenant.equals(pooled.tenant)
                  && pooled.role == role
                  && (pooled.use != PooledWorker.Use.NONE || pooled.isIdle())
              ? 1
              : 0;
    }
    return count;
  }

  private @Nullable PooledWorker adoptSpare(TenantQueue tenant, Role role) {
    PooledWorker spare = all.stream().filter(PooledWorker::isIdleSpare).findFirst().orElse(null);
    if (spare != null) {
      spare.tenant = tenant;
      spare.role = role;
    }
    return spare;
  }

  /**
   * The worker to run the test kernel: a spare, since it has met no user's kernel, or else the one
   * used last, so that the others stay idle and can retire.
   */
  Optional<PooledWorker> tester() {
    return shared()
        .filter(PooledWorker::isIdle)
        .max(
            Comparator.comparing(PooledWorker::isIdleSpare)
                .thenComparingLong(pooled -> pooled.sinceNanos));
  }

  /** Whether a tenant that has no worker to run in is building. */
  boolean hasFirstBuild() {
    for (PooledWorker pooled : all) {
      if (pooled.role == Role.BUILD
          && pooled.use == PooledWorker.Use.LEASE
          && pooled.tenant != null
          && count(pooled.tenant, Role.RUN) == 0) {
        return true;
      }
    }
    return false;
  }

  long spares() {
    return all.stream()
        .filter(pooled -> pooled.tenant == null && pooled.worker.exitReason() == null)
        .count();
  }

  /** Workers that have been told to end, or will be once their buffers are saved. */
  long leaving() {
    return shared()
        .filter(
            pooled -> pooled.worker.exitReason() != null || pooled.use == PooledWorker.Use.EVICTION)
        .count();
  }

  boolean isTesting() {
    return all.stream().anyMatch(pooled -> pooled.use == PooledWorker.Use.TEST);
  }

  /**
   * The worker that is missed least: the longest idle, and one without resident buffers before any
   * with them.
   */
  Optional<PooledWorker> victim(boolean urgent, long now) {
    return shared()
        .filter(
            pooled ->
                pooled.tenant != null
                    && pooled.isIdle()
                    && pooled.isMovable(now)
                    && (urgent || now - pooled.sinceNanos > WARM_NANOS))
        .min(
            Comparator.<PooledWorker, Boolean>comparing(pooled -> pooled.buffers() != null)
                .thenComparingLong(pooled -> pooled.sinceNanos - now));
  }
}
