package io.clserve.server.pool;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.process.DeviceAddress;
import io.clserve.server.process.ExitReason;
import io.clserve.server.process.Worker;
import io.clserve.server.process.WorkerLost;
import io.clserve.server.settings.Settings;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.Problem;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Leases one device's workers, each to one request or {@link Pack} at a time. */
public final class DevicePool implements AutoCloseable {

  /** Something done under a lease. */
  public interface Work<T> {
    T with(Lease lease) throws InterruptedException;
  }

  final DeviceAddress address;
  final long packBytes;
  private final Settings settings;
  private final Clock clock;
  private final Spin spin;
  private final WorkerSupervisor supervisor;

  /** Guards the whole pool. Nothing blocks while it is held. */
  private final Object lock = new Object();

  @GuardedBy("lock")
  private final WorkerSet workers;

  @GuardedBy("lock")
  private final DeviceHealth health;

  @GuardedBy("lock")
  private final FairScheduler scheduler;

  @GuardedBy("lock")
  private final Packer packer = new Packer();

  @GuardedBy("lock")
  private boolean recheckPending;

  @GuardedBy("lock")
  private long gapTimerEndsNanos;

  DevicePool(
      DeviceAddress address,
      Settings settings,
      int maxWorkers,
      WorkerFactory factory,
      Clock clock,
      Executor background,
      Consumer<WorkerEnded> events) {
    this.address = address;
    this.settings = settings;
    this.clock = clock;
    this.spin = settings.workers().spinOn(address.info());
    this.workers = new WorkerSet(maxWorkers);
    this.gapTimerEndsNanos = clock.nanos();
    this.health = new DeviceHealth(clock.nanos());
    this.packBytes = settings.workers().packBytesOn(address.info());
    this.supervisor =
        new WorkerSupervisor(
            address,
            settings,
            maxWorkers,
            new WorkerSupervisor.Pool(lock, workers, health, this::dispatch),
            factory,
            clock,
            background,
            events);
    int lanes =
        address.info().type() == DeviceType.CPU
            ? Math.clamp(address.info().number("max_compute_units") / 2, 1, 4)
            : 1;
    this.scheduler =
        new FairScheduler(
            lanes, Math.clamp(supervisor.maxWorkers / 2, 1, 4), settings.workers().spillAfter());
  }

  /** As {@link #withWorker(Lease.Request, Work)}, for work that submits no run in advance. */
  public <T> T withWorker(Caller caller, Role role, Work<T> work) throws InterruptedException {
    return withWorker(new Lease.Request(caller, role, Lease.Access.SHARED, null), work);
  }

  /**
   * Does the work with a worker of the caller's tenant. If the worker is lost through no fault of
   * the work, it is done again with another, so it must be safe to repeat.
   *
   * @throws WorkerLost if the caller's own kernel or build ended the worker
   */
  public <T> T withWorker(Lease.Request request, Work<T> work) throws InterruptedException {
    boolean isUnpacked = false;
    for (int attempt = 1; ; ) {
      try (var lease = new Lease(this, request, clock.nanos())) {
        lease.isUnpacked = isUnpacked;
        acquire(lease);
        if (request.submission() == null) {
          lease.worker().sendDeferred();
        }
        return work.with(lease);
      } catch (WorkerLost lost) {
        Retries.requireAnother(lost, attempt++, this);
      } catch (Pack.Failure _) {
        isUnpacked = true;
      }
    }
  }

  /** Takes one of the tenant's workers out of the pool's use, for a remote context. */
  public DedicatedWorker dedicate(Caller caller) throws InterruptedException {
    return withWorker(
        caller,
        Role.RUN,
        lease -> {
          synchronized (lock) {
            lease.pooled().role = Role.CONTEXT;
          }
          return new DedicatedWorker(this, clock, lease.pooled());
        });
  }

  void giveBack(PooledWorker dedicated) {
    synchronized (lock) {
      if (workers.sharedCount() < supervisor.maxWorkers) {
        dedicated.role = Role.RUN;
        dispatch();
      } else {
        dedicated.worker.kill(ExitReason.RETIRED);
      }
    }
  }

  void enqueue(Lease lease) {
    synchronized (lock) {
      if (supervisor.isClosed()) {
        throw shuttingDown();
      }
      TenantQueue tenant = scheduler.join(lease.request.caller().tenant(), lease.queuedNanos);
      if (!lease.isUnpacked) {
        requireRoom(tenant);
      }
      Deque<Lease> queue = tenant.queue(lease.request.role());
      queue.add(lease);
      // A run behind another cannot start yet.
      if (lease.request.role() != Role.RUN || queue.size() == 1) {
        dispatch();
      }
    }
  }

  void acquire(Lease lease) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    enqueue(lease);
    try {
      lease.await(spin);
    } catch (InterruptedException e) {
      synchronized (lock) {
        if (lease.state() == Lease.State.WAITING || lease.state() == Lease.State.REFUSED) {
          release(lease);
          throw e;
        }
      }
      // It was granted just now, and its run may have begun. The wait for that run will stop it.
      Thread.currentThread().interrupt();
    }
  }

  @GuardedBy("lock")
  private void requireRoom(TenantQueue tenant) {
    if (!scheduler.admits(tenant, settings.limits().queueDepth())) {
      throw new Problem(
          Code.OVERLOADED,
          "%d requests are waiting for %s (clserve.limits.queue-depth). Nothing ran; try again."
              .formatted(scheduler.waiting(), address.id()));
    }
  }

  /** Takes a lease out of the queue, or takes its worker back. */
  void release(Lease lease) {
    synchronized (lock) {
      Lease.State state = lease.state();
      lease.markReleased();
      if (state == Lease.State.WAITING) {
        scheduler.tenants().forEach(tenant -> tenant.queue(lease.request.role()).remove(lease));
      } else if (state == Lease.State.GRANTED) {
        takeBack(lease, clock.nanos());
        dispatch();
      }
    }
  }

  @GuardedBy("lock")
  private void takeBack(Lease lease, long now) {
    PooledWorker pooled = lease.pooled();
    if (lease.deviceNanos > 0) {
      health.worked(now);
    }
    scheduler.finished(requireNonNull(pooled.tenant), lease, now);
    packer.note(lease);
    if (pooled.worker.exitReason() == null) {
      pooled.requestId = null;
    }
    pooled.unmeasured = true;
    pooled.setUse(PooledWorker.Use.NONE, now);
  }

  /** Takes back the worker of a paused run, whose lease then waits for it again. */
  void requeue(Lease lease) {
    synchronized (lock) {
      PooledWorker home = lease.pooled();
      home.pausedRuns++;
      if (!supervisor.isClosed()) {
        long now = clock.nanos();
        takeBack(lease, now);
        lease.waitAgain(now);
        requireNonNull(home.tenant).addPaused(lease);
        dispatch();
      }
    }
  }

  void resumed(PooledWorker home) {
    synchronized (lock) {
      home.pausedRuns--;
    }
  }

  /** Grants every lease that can be granted now, and starts the workers that are missing. */
  private void dispatch() {
    synchronized (lock) {
      long now = clock.nanos();
      supervisor.supply(grantAll(now), now);
      if (scheduler.waiting() > 0 && !recheckPending && !supervisor.isClosed()) {
        clock.schedule(
            this::recheck,
            Math.clamp(settings.workers().spillAfter().toNanos() / 2, 500_000, 50_000_000));
        recheckPending = true;
      }
      if (scheduler.isKeptIdle(now) && now - gapTimerEndsNanos >= 0) {
        clock.schedule(this::dispatch, FairScheduler.PACK_GAP_NANOS);
        gapTimerEndsNanos = now + FairScheduler.PACK_GAP_NANOS;
      }
    }
  }

  /** Returns how many more workers it could have used. */
  @GuardedBy("lock")
  private int grantAll(long now) {
    int lacking = 0;
    // No run starts while an exclusive lease waits for the device to clear.
    boolean draining = false;
    for (TenantQueue tenant : scheduler.waitingInOrder()) {
      for (Role role : tenant.oldestFirst()) {
        while (role == Role.BUILD || !draining) {
          Lease lease = scheduler.next(tenant, role, now);
          if (lease == null) {
            break;
          }
          if (lease.request.isExclusive() && !scheduler.isClear(now)) {
            draining = true;
            break;
          }
          PooledWorker pooled = workers.workerFor(tenant, lease, now);
          if (pooled == null) {
            lacking +=
                workers.mayGrow(tenant, role, now) ? makeRoom(tenant, role, lacking + 1, now) : 0;
            break;
          }
          if (role != Role.BUILD) {
            scheduler.started(tenant, lease, now);
          }
          pooled.setUse(PooledWorker.Use.LEASE, now);
          tenant.queue(role).remove(lease);
          packer.grant(lease, pooled, scheduler.isAlone(), now);
        }
      }
      tenant.shareHome(now);
    }
    return lacking;
  }

  /**
   * Retires a worker if the pool is full, or refuses the tenant's requests if no worker can start.
   * Returns the workers still wanted.
   */
  @GuardedBy("lock")
  private int makeRoom(TenantQueue tenant, Role role, int wanted, long now) {
    boolean urgent = workers.count(tenant, role) == 0;
    String failure = health.failure();
    if (failure != null && urgent && workers.spares() == 0) {
      refuse(tenant.queue(role), unavailable(failure));
      return 0;
    }
    supervisor.makeRoom(wanted, urgent, now);
    return 1;
  }

  private void recheck() {
    synchronized (lock) {
      recheckPending = false;
      long now = clock.nanos();
      for (TenantQueue tenant : scheduler.tenants()) {
        for (Lease lease : tenant.takeOverdue(now)) {
          lease.refuse(overdue(lease.request.caller()));
        }
      }
      dispatch();
    }
  }

  /** The refusal of a caller whose deadline has passed in the queue. */
  public Problem overdue(Caller caller) {
    return caller.deadline().missed("No worker of " + address.id() + " came free");
  }

  void maintain() {
    supervisor.maintain();
    synchronized (lock) {
      scheduler.forgetIdle(workers.all, clock.nanos());
    }
  }

  /** Executions that are running or waiting. */
  public int load() {
    synchronized (lock) {
      return scheduler.tenants().stream().mapToInt(TenantQueue::demand).sum();
    }
  }

  public PoolState state() {
    synchronized (lock) {
      long now = clock.nanos();
      List<PoolState.Member> members = workers.members();
      return new PoolState(
          health.downReason(!members.isEmpty(), now),
          scheduler.waiting(),
          scheduler.tenants().stream().mapToInt(tenant -> tenant.running.size()).sum(),
          supervisor.starting(),
          scheduler.busy(now),
          packer.packedRuns(),
          members);
    }
  }

  private static void refuse(Deque<Lease> queue, Problem problem) {
    queue.forEach(lease -> lease.refuse(problem));
    queue.clear();
  }

  Problem unavailable(String reason) {
    return new Problem(
        Code.DEVICE_UNAVAILABLE,
        "Device %s is unavailable: %s. Try again later.".formatted(address.id(), reason));
  }

  public static Problem shuttingDown() {
    return new Problem(
        Code.REPLICA_UNAVAILABLE, "This server is shutting down. Nothing ran; try again.");
  }

  /** Refuses what waits, and ends every worker. */
  @Override
  public void close() {
    List<Worker> processes;
    synchronized (lock) {
      scheduler
          .tenants()
          .forEach(
              tenant -> tenant.queues.values().forEach(queue -> refuse(queue, shuttingDown())));
      processes = supervisor.close();
    }
    processes.forEach(
        process ->
            process
                .ended()
                .copy()
                .completeOnTimeout(ExitReason.SHUTDOWN, 5, TimeUnit.SECONDS)
                .join());
  }
}
