package io.clserve.pool;

import io.clserve.linux.Spin;
import io.clserve.protocol.Command;
import io.clserve.protocol.Reply;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A command that is with a worker. */
final class Call {
  final Command command;
  final long sentNanos = System.nanoTime();
  private final CompletableFuture<Reply> reply = new CompletableFuture<>();
  private final CountDownLatch woken;
  private @Nullable Consumer<Reply.Ran> handOn;
  private boolean handedOn;

  /**
   * @param handOn passes the worker to the next in line as soon as a run has succeeded
   */
  Call(Command command, CountDownLatch woken, @Nullable Consumer<Reply.Ran> handOn) {
    this.command = command;
    this.woken = woken;
    this.handOn = handOn;
  }

  void answer(Reply given) {
    try {
      if (given instanceof Reply.Ran ran) {
        Consumer<Reply.Ran> next;
        synchronized (this) {
          next = handOn;
          handedOn = next != null;
        }
        if (next != null) {
          next.accept(ran);
        }
      }
    } finally {
      reply.complete(given);
      wake();
    }
  }

  /**
   * Keeps the worker with this call, so that stopping or killing it hits no other. False if it is
   * too late for that, in which case the call has succeeded.
   */
  synchronized boolean keepWorker() {
    handOn = null;
    return !handedOn;
  }

  /** Spins for a reply that is due sooner than a sleeping thread would wake. */
  void spin(Spin spin) {
    spin.until(reply::isDone);
  }

  /** Waits until it is answered or woken. */
  void sleep() throws InterruptedException {
    if (!reply.isDone()) {
      woken.await();
    }
  }

  void wake() {
    woken.countDown();
  }

  @Nullable Reply poll(long nanos) throws InterruptedException {
    try {
      return reply.get(nanos, TimeUnit.NANOSECONDS);
    } catch (TimeoutException _) {
      return null;
    } catch (ExecutionException e) {
      throw new IllegalStateException(e);
    }
  }

  Reply join() {
    return reply.join();
  }
}
