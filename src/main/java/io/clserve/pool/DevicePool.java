package io.clserve.pool;

import io.clserve.linux.Spin;
import io.clserve.model.Code;
import io.clserve.model.DeviceType;
import io.clserve.model.Problem;
import io.clserve.protocol.Reply;
import io.clserve.settings.Settings;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lends one device's workers, one execution at a time each. */
public final class DevicePool implements AutoCloseable {
  private static final int ATTEMPTS = 4;
  private static final int MAX_BUILDERS = 2;

  /** Something done with a worker on loan. */
  public interface Work<T> {
    T with(Worker worker) throws InterruptedException;
  }

  private interface Loan<T> {
    T use(Ticket ticket, Worker worker) throws InterruptedException;
  }

  private final Target target;
  private final Settings settings;
  private final ScheduledExecutorService timer;
  private final Crew crew;
  private final Object lock;
  private final Roster roster;
  private final DeviceHealth health;
  private final Turns turns;
  private final Spin spin;
  private boolean recheckPending;

  DevicePool(
      Target target,
      Settings settings,
      WorkerStarter starter,
      ScheduledExecutorService timer,
      Consumer<WorkerEnded> events) {
    this.target = target;
    this.settings = settings;
    this.timer = timer;
    this.spin = settings.workers().spinOn(target.info());
    this.crew = new Crew(target, settings, starter, events, this::dispatch);
    this.lock = crew.lock;
    this.roster = crew.roster;
    this.health = crew.health;
    int lanes =
        target.info().type() == DeviceType.CPU
            ? Math.clamp(target.info().number("max_compute_units") / 2, 1, 4)
            : 1;
    this.turns =
        new Turns(lanes, Math.clamp(crew.maxWorkers / 2, 1, 4), settings.workers().spillAfter());
  }

  /**
   * Does the work with a worker of the caller's tenant. If the worker is lost through no fault of
   * the work, it is done again with another, so it must be safe to repeat.
   *
   * @throws WorkerLost if the caller's own kernel or build ended the worker
   */
  public <T> T lend(Caller caller, Role role, Work<T> work) throws InterruptedException {
    return lend(
        caller,
        role,
        null,
        (_, worker) -> {
          worker.sendDeferred();
          return work.with(worker);
        });
  }

  /** The same for a run that uses no resident buffer. */
  public Reply run(Caller caller, Errand errand) throws InterruptedException {
    return lend(
        caller,
        Role.RUN,
        errand,
        (ticket, worker) -> {
          errand.progress.accept(0);
          return ticket.call == null ? worker.run(errand) : worker.await(ticket.call, errand);
        });
  }

  private <T> T lend(Caller caller, Role role, @Nullable Errand errand, Loan<T> loan)
      throws InterruptedException {
    for (int attempt = 1; ; attempt++) {
      var ticket = new Ticket(caller, role, errand);
      Seat seat = take(ticket);
      try {
        return loan.use(ticket, seat.worker);
      } catch (WorkerLost lost) {
        if (lost.death() == Death.SHUTDOWN) {
          throw lost.inUsersCode()
              ? new Problem(
                  Code.OUTCOME_UNKNOWN,
                  "The server shut down while this was running, after clserve.shutdown-grace.")
              : shuttingDown();
        }
        // A kernel that is killed every time is being killed for its memory.
        if (lost.isCallersFault()
            || (attempt == ATTEMPTS && lost.inUsersCode() && lost.death() == Death.KILLED)) {
          throw lost;
        }
        if (attempt == ATTEMPTS) {
          throw unavailable(lost.death().sentence() + ": " + lost.getMessage());
        }
      } finally {
        release(ticket, seat);
      }
    }
  }

  private Seat take(Ticket ticket) throws InterruptedException {
    Caller caller = ticket.caller;
    Share share;
    Call sentAtOnce;
    synchronized (lock) {
      if (crew.isClosed()) {
        throw shuttingDown();
      }
      share = turns.join(caller.tenant(), ticket.sinceNanos);
      requireRoom(share);
      share.queue(ticket.role).add(ticket);
      dispatch();
      sentAtOnce = ticket.call;
    }
    if (sentAtOnce != null) {
      sentAtOnce.spin(spin);
    }
    try {
      return ticket.await();
    } catch (InterruptedException e) {
      Seat seat = withdraw(share, ticket).orElseThrow(() -> e);
      // Its errand may be running already. The loan ends that, at its first wait.
      Thread.currentThread().interrupt();
      return seat;
    }
  }

  /** A full queue still takes a tenant that has less than its even part of it. */
  private void requireRoom(Share share) {
    int depth = settings.limits().queueDepth();
    int waiting = waiting();
    if (waiting >= depth
        && share.waiting()
            >= Math.max(
                1,
                depth
                    / (1
                        + turns.shares().stream()
                            .filter(other -> !other.equals(share) && other.waiting() > 0)
                            .count()))) {
      throw new Problem(
          Code.OVERLOADED,
          "%d requests are waiting for %s (clserve.limits.queue-depth). Nothing ran; try again."
              .formatted(waiting, target.id()));
    }
  }

  /** Takes a ticket out of the queue, or returns the seat that it got at the last moment. */
  private Optional<Seat> withdraw(Share share, Ticket ticket) {
    synchronized (lock) {
      share.queue(ticket.role).remove(ticket);
      return Optional.ofNullable(ticket.granted());
    }
  }

  private void release(Ticket ticket, Seat seat) {
    if (ticket.returned) {
      return; // Spares the lock.
    }
    synchronized (lock) {
      if (ticket.returned) {
        return;
      }
      ticket.returned = true;
      long now = System.nanoTime();
      long deviceNanos = seat.worker.takeDeviceNanos();
      if (deviceNanos > 0) {
        health.worked(now);
      }
      if (seat.share != null) {
        turns.finished(seat.share, seat, deviceNanos, now);
      }
      if (seat.worker.death() == null) {
        seat.requestId = null;
      }
      seat.setBusy(false, now);
      dispatch();
    }
  }

  /** Gives out every worker that can be given out now, and starts those that are missing. */
  private void dispatch() {
    long now = System.nanoTime();
    int lacking = 0;
    boolean clearing = false;
    for (Share share : turns.waitingInOrder()) {
      for (Role role : oldestFirst(share)) {
        Deque<Ticket> queue = share.queue(role);
        while (!queue.isEmpty()
            && (role == Role.BUILD || (!clearing && turns.mayStart(share, now)))) {
          if (queue.element().caller.alone() && !turns.isClear(now)) {
            clearing = true;
            break;
          }
          Seat seat = seatFor(share, role, now);
          if (seat == null) {
            lacking += isWanting(share, role, now) ? makeRoom(share, role, lacking + 1, now) : 0;
            break;
          }
          seat.setBusy(true, now);
          if (role != Role.BUILD) {
            seat.alone = queue.element().caller.alone();
            turns.started(share, seat, now);
          }
          Ticket ticket = queue.remove();
          ticket.grant(seat, now, () -> release(ticket, seat));
        }
      }
    }
    crew.supply(lacking, now);
    if (waiting() > 0 && !recheckPending && !crew.isClosed()) {
      recheckPending = true;
      var _ =
          timer.schedule(
              this::recheck,
              Math.clamp(settings.workers().spillAfter().toNanos() / 2, 500_000, 50_000_000),
              TimeUnit.NANOSECONDS);
    }
  }

  private static List<Role> oldestFirst(Share share) {
    Ticket run = share.queue(Role.RUN).peek();
    Ticket home = share.queue(Role.HOME).peek();
    return run != null && home != null && home.sinceNanos - run.sinceNanos < 0
        ? List.of(Role.HOME, Role.RUN, Role.BUILD)
        : List.of(Role.RUN, Role.HOME, Role.BUILD);
  }

  private @Nullable Seat seatFor(Share share, Role role, long now) {
    Seat idle = roster.idle(share, role);
    return idle == null && isWanting(share, role, now) ? roster.adoptSpare(share, role) : idle;
  }

  /** Whether the tenant may have one more worker of this role. */
  private boolean isWanting(Share share, Role role, long now) {
    int most =
        switch (role) {
          case HOME -> 1;
          case BUILD -> MAX_BUILDERS;
          case RUN -> crew.maxWorkers;
        };
    return roster.count(share, role) < most && !share.isBackingOff(now);
  }

  /**
   * Frees a seat if the pool is full, or refuses the tenant's requests if no worker can start.
   * Returns the workers still wanted.
   */
  private int makeRoom(Share share, Role role, int wanted, long now) {
    boolean urgent = roster.count(share, role) == 0;
    String failure = health.failure();
    if (failure != null && urgent && roster.spares() == 0) {
      refuse(share.queue(role), unavailable(failure));
      return 0;
    }
    crew.makeRoom(wanted, urgent, now);
    return 1;
  }

  private void recheck() {
    synchronized (lock) {
      recheckPending = false;
      long now = System.nanoTime();
      turns.shares().forEach(share -> share.takeOverdue(now).forEach(this::refuseOverdue));
      dispatch();
    }
  }

  private void refuseOverdue(Ticket ticket) {
    ticket.refuse(
        new Problem(
            Code.OVERLOADED,
            "No worker of %s came free within %d ms (clserve.limits.queue-wait). Nothing ran; try again."
                .formatted(target.id(), ticket.caller.patience().toMillis())));
  }

  void maintain() {
    crew.maintain();
    synchronized (lock) {
      long now = System.nanoTime();
      turns
          .shares()
          .removeIf(
              share ->
                  share.waiting() == 0
                      && share.running.isEmpty()
                      && !share.isBackingOff(now)
                      && roster.seats.stream().noneMatch(seat -> share.equals(seat.share)));
    }
  }

  private int waiting() {
    int waiting = 0;
    for (Share share : turns.shares()) {
      waiting += share.waiting();
    }
    return waiting;
  }

  /** Executions that are running or waiting. */
  public int load() {
    synchronized (lock) {
      return turns.shares().stream().mapToInt(Share::demand).sum();
    }
  }

  public PoolState state() {
    synchronized (lock) {
      long now = System.nanoTime();
      var workers =
          roster.seats.stream()
              .filter(seat -> seat.worker.death() == null)
              .map(
                  seat ->
                      new PoolState.WorkerState(
                          seat.worker.process.pid(),
                          seat.state(),
                          seat.share == null ? null : seat.role))
              .toList();
      return new PoolState(
          health.downReason(!workers.isEmpty(), now),
          waiting(),
          turns.shares().stream().mapToInt(share -> share.running.size()).sum(),
          crew.starting(),
          turns.busy(now),
          workers);
    }
  }

  private static void refuse(Deque<Ticket> queue, Problem problem) {
    queue.forEach(ticket -> ticket.refuse(problem));
    queue.clear();
  }

  private Problem unavailable(String reason) {
    return new Problem(
        Code.DEVICE_UNAVAILABLE,
        "Device %s is unavailable: %s. Try again later.".formatted(target.id(), reason));
  }

  public static Problem shuttingDown() {
    return new Problem(
        Code.REPLICA_UNAVAILABLE, "This server is shutting down. Nothing ran; try again.");
  }

  /** Refuses what waits, and ends every worker. */
  @Override
  public void close() {
    List<WorkerProcess> processes;
    synchronized (lock) {
      turns
          .shares()
          .forEach(share -> share.queues.values().forEach(queue -> refuse(queue, shuttingDown())));
      processes = crew.close();
    }
    processes.forEach(
        process ->
            process.ended().copy().completeOnTimeout(Death.SHUTDOWN, 5, TimeUnit.SECONDS).join());
  }
}
