package io.clserve.deployment;

import static org.awaitility.Awaitility.await;

import io.clserve.testing.Server;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** Clients that repeat a request, each time with a new number, for at most ten minutes. */
final class Load implements AutoCloseable {
  static final int CLIENTS = 3;

  private final long deadline = System.nanoTime() + Duration.ofMinutes(10).toNanos();
  private final AtomicInteger count = new AtomicInteger();
  private final ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
  private final List<CompletableFuture<Void>> clients;
  private volatile boolean isClosed;

  Load(IntConsumer request) {
    clients =
        Stream.generate(() -> CompletableFuture.runAsync(() -> repeat(request), threads))
            .limit(CLIENTS)
            .toList();
  }

  private void repeat(IntConsumer request) {
    while (!isClosed && System.nanoTime() - deadline < 0) {
      request.accept(count.incrementAndGet());
      // Leaves a small machine the time to start a replica.
      LockSupport.parkNanos(50_000_000);
    }
  }

  /** Waits until this many more requests have been sent, or one has failed. */
  void awaitMore(int requests) {
    int target = count.get() + requests;
    await()
        .atMost(Server.PATIENCE)
        .until(() -> count.get() >= target || clients.stream().anyMatch(Future::isDone));
  }

  /** Stops, and throws what any request threw. */
  @Override
  public void close() {
    isClosed = true;
    threads.close();
    clients.forEach(CompletableFuture::join);
  }
}
