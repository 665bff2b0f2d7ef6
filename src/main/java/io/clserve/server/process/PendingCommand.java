package io.clserve.server.process;

import io.clserve.shared.linux.Spin;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import java.util.List;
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
  private final List<CountDownLatch> woken;
  private final Consumer<Reply> onReply;

  /**
   * @param woken one for each thread that waits for it
   * @param onReply hears of the reply before they do
   */
  PendingCommand(
      Command command, Bounds bounds, List<CountDownLatch> woken, Consumer<Reply> onReply) {
    this.command = command;
    this.bounds = bounds;
    this.woken = woken;
    this.onReply = onReply;
  }

  void answer(Reply given) {
    try {
      onReply.accept(given);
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
      woken.getFirst().await();
    }
  }

  boolean isOverdue() {
    return System.nanoTime() - sentNanos > bounds.total().toNanos();
  }

  void wake() {
    woken.forEach(CountDownLatch::countDown);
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
