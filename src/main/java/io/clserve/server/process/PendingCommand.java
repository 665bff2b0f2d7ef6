package io.clserve.server.process;

import io.clserve.shared.linux.Spin;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A command that is with a worker. */
public final class PendingCommand {
  final Command command;
  final Bounds bounds;
  final long sentNanos = System.nanoTime();
  private final CompletableFuture<Reply> reply = new CompletableFuture<>();
  private final CountDownLatch woken;
  private final Consumer<Reply.Ran> onSuccess;

  PendingCommand(
      Command command, Bounds bounds, CountDownLatch woken, Consumer<Reply.Ran> onSuccess) {
    this.command = command;
    this.bounds = bounds;
    this.woken = woken;
    this.onSuccess = onSuccess;
  }

  void answer(Reply given) {
    try {
      if (given instanceof Reply.Ran ran) {
        onSuccess.accept(ran);
      }
    } finally {
      reply.complete(given);
      wake();
    }
  }

  /** Spins for a reply that is due sooner than a sleeping thread would wake. */
  public void spin(Spin spin) {
    spin.until(reply::isDone);
  }

  /** Waits until it is answered or woken. */
  void sleep() throws InterruptedException {
    if (!reply.isDone()) {
      woken.await();
    }
  }

  boolean isOverdue() {
    return System.nanoTime() - sentNanos > bounds.total().toNanos();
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
