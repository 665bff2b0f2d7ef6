package io.clserve.pool;

import static java.util.Objects.requireNonNull;

import io.clserve.model.Problem;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** A request's place in a device's queue, and then its loan. Changed under the pool's lock. */
final class Ticket {
  final Caller caller;
  final Role role;
  final @Nullable Errand errand;
  final long sinceNanos = System.nanoTime();
  private final CompletableFuture<Seat> seat = new CompletableFuture<>();
  private final CountDownLatch woken = new CountDownLatch(1);

  /** The errand, if it was sent along with the loan. */
  @Nullable Call call;

  volatile boolean returned;

  Ticket(Caller caller, Role role, @Nullable Errand errand) {
    this.caller = caller;
    this.role = role;
    this.errand = errand;
  }

  /**
   * Lends the seat. If the errand can go at once, the caller sleeps on until that call wakes it.
   *
   * @param handOn ends the loan
   */
  void grant(Seat given, long now, Runnable handOn) {
    given.requestId = caller.requestId();
    if (errand != null) {
      errand.lentAtNanos = now;
      call = given.worker.sendIfReady(errand, woken, handOn);
    }
    seat.complete(given);
    if (call == null) {
      woken.countDown();
    }
  }

  void refuse(Problem problem) {
    seat.completeExceptionally(problem);
    woken.countDown();
  }

  boolean isOverdue(long now) {
    return now - sinceNanos > caller.patience().toNanos();
  }

  /** Has no time limit, because a timed wait wakes the JDK's timer thread twice. The pool has. */
  Seat await() throws InterruptedException {
    if (!seat.isDone()) {
      woken.await();
    }
    try {
      return seat.join();
    } catch (CompletionException e) {
      throw (Problem) requireNonNull(e.getCause());
    }
  }

  @Nullable Seat granted() {
    return seat.isCompletedExceptionally() ? null : seat.getNow(null);
  }
}
