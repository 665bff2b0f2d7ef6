package io.clserve.server.pool;

import static java.util.Objects.requireNonNull;

import io.clserve.server.process.ExitReason;
import io.clserve.server.process.PendingCommand;
import io.clserve.server.process.Submission;
import io.clserve.server.process.Worker;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Reply;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * A request's place in a device's queue, and then its use of a worker, alone or in a {@link Pack}.
 * A run that pauses gives the worker back, and waits in the queue again. The pool changes it under
 * its lock. An interrupt cancels it.
 */
public final class Lease implements AutoCloseable {
  /** How a lease shares the device. */
  public enum Access {
    /** It runs no kernel, so it need not wait for one of its tenant's to end. */
    TRANSFER,
    SHARED,
    /** It times a kernel, and so wants the device to itself. */
    EXCLUSIVE
  }

  /**
   * What is asked for.
   *
   * @param submission its only run, if that may be sent the moment that it has a worker
   */
  public record Request(Caller caller, Role role, Access access, @Nullable Submission submission) {
    boolean isExclusive() {
      return access == Access.EXCLUSIVE;
    }
  }

  enum State {
    WAITING,
    GRANTED,
    REFUSED,
    RELEASED
  }

  final Request request;

  /** Null unless its run could go in a pack. */
  final @Nullable SmallLaunch small;

  long queuedNanos;
  private final DevicePool pool;
  private CountDownLatch woken = new CountDownLatch(1);
  private volatile State state = State.WAITING;
  private @Nullable PooledWorker pooled;
  private @Nullable Problem refusal;
  private @Nullable PendingCommand sent;

  /** The runs that its own went with, if any. */
  @Nullable Pack pack;

  /** Whether it takes the place of a lease whose pack failed, and so must run alone. */
  boolean isUnpacked;

  /** For a remote context, the only worker that will do. */
  @Nullable PooledWorker dedicated;

  long grantedNanos;

  /** Whether its run has paused. It then has no deadline, since it cannot leave the run open. */
  boolean hasPaused;

  private long pausedNanos;

  /** When it was granted, in the virtual time of {@link FairScheduler}. */
  long grantedVirtualNanos;

  /** Whether it began beside another tenant's lease. */
  boolean overlapped;

  volatile boolean accompanied;

  /** The device's time for its last run that succeeded, or 0 if none did. */
  long deviceNanos;

  boolean hasPrinted;

  Lease(DevicePool pool, Request request, long now) {
    this.pool = pool;
    this.request = request;
    this.small =
        request.submission == null ? null : SmallLaunch.of(request.submission, pool.packBytes);
    this.queuedNanos = now;
  }

  State state() {
    return state;
  }

  boolean isOverdue(long now) {
    return !hasPaused && now - queuedNanos > request.caller.deadline().remainingNanos();
  }

  /** If the submission can be sent now, the caller is not woken until that needs it. */
  synchronized void grant(PooledWorker given, long now) {
    assign(given, now);
    try {
      if (request.submission != null && given.worker.isReadyFor(request.submission)) {
        sent = given.worker.send(request.submission, woken, this::releaseEarly);
      }
    } catch (OutOfMemoryError _) {
      // It is unknown how much was sent, so the caller must try again with another worker.
      given.worker.kill(ExitReason.FAULT);
    } finally {
      state = State.GRANTED;
      if (sent == null) {
        woken.countDown();
      }
    }
  }

  /** Grants it as part of a pack, and returns what wakes its caller. */
  synchronized CountDownLatch grantIn(
      Pack with, boolean holdsWorker, PooledWorker given, long now) {
    assign(given, now);
    pack = with;
    state = holdsWorker ? State.GRANTED : State.RELEASED;
    return woken;
  }

  private void assign(PooledWorker given, long now) {
    pooled = given;
    grantedNanos = now;
    if (hasPaused) {
      pausedNanos += now - queuedNanos;
    } else {
      request.caller.deadline().spend(now - queuedNanos);
    }
  }

  /** The thread that reads the reply passes the worker on, while the caller is still waking. */
  private void releaseEarly(Reply reply) {
    if (reply instanceof Reply.Ran ran) {
      charge(ran);
      close();
    }
  }

  void charge(Reply.Ran ran) {
    deviceNanos = Math.max(1, ran.deviceNanos());
    hasPrinted = !ran.stdout().isEmpty();
  }

  synchronized void refuse(Problem problem) {
    refusal = problem;
    state = State.REFUSED;
    woken.countDown();
  }

  synchronized void waitAgain(long now) {
    hasPaused = true;
    queuedNanos = now;
    woken = new CountDownLatch(1);
    state = State.WAITING;
  }

  /**
   * Waits behind those who want the worker, whatever interrupts come. It gets another worker, or a
   * refusal, only if its own has ended, which its run then finds out.
   */
  private void letOthersIn() {
    PooledWorker home = pooled();
    pool.requeue(this);
    boolean interrupted = false;
    while (state == State.WAITING) {
      try {
        woken.await();
      } catch (InterruptedException _) {
        interrupted = true;
      }
    }
    pool.resumed(home);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  void markReleased() {
    state = State.RELEASED;
  }

  /**
   * Waits until it is granted, or throws its refusal. The pool's timer watches the deadline: a
   * timed wait here would wake the JDK's timer thread twice for each request.
   */
  void await(Spin spin) throws InterruptedException {
    if (state == State.WAITING) {
      woken.await();
    } else if (sent != null) {
      sent.spin(spin);
    }
    synchronized (this) {
      if (refusal != null) {
        throw refusal;
      }
    }
  }

  PooledWorker pooled() {
    return requireNonNull(pooled);
  }

  public Worker worker() {
    return pooled().worker;
  }

  /** When it was granted, by {@link System#nanoTime}. */
  public long grantedNanos() {
    return grantedNanos;
  }

  /** How long its run has waited in pauses. */
  public long pausedNanos() {
    return pausedNanos;
  }

  /** Whether its last run got as far as its kernels, however it ended. */
  public boolean hasStarted() {
    return hasPaused || worker().hasStarted();
  }

  /** Whether other work has been on the device at any time since then. */
  public boolean wasAccompanied() {
    return accompanied;
  }

  /** Says that the worker holds buffers, which must be saved before it retires. */
  public void occupy(Evictable buffers) {
    pooled().occupy(buffers);
  }

  /** Runs, or waits for the run that was sent with the grant, after which the lease may be over. */
  public Reply run(Submission submission) throws InterruptedException {
    submission.progress().accept(0);
    if (pack != null) {
      return pack.await(this);
    }
    if (sent != null) {
      return worker().await(sent);
    }
    Reply reply = worker().run(submission, this::letOthersIn);
    if (reply instanceof Reply.Ran ran) {
      charge(ran);
    }
    return reply;
  }

  /** Leaves the queue, or gives the worker back. */
  @Override
  public void close() {
    if (state != State.RELEASED) {
      pool.release(this);
    }
  }
}
