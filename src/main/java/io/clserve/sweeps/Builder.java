package io.clserve.sweeps;

import io.clserve.model.Problem;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Builds the variants in their order, ahead of their runs. */
final class Builder implements AutoCloseable {
  private static final int THREADS = 2;

  /** Builds the variant of an index. */
  interface Task {
    void build(int index) throws InterruptedException;
  }

  private final List<CompletableFuture<Boolean>> builds;
  private final AtomicInteger next = new AtomicInteger();
  private final Semaphore permits = new Semaphore(THREADS, true);
  private final List<Thread> threads;

  Builder(int count, Task task) {
    builds = Stream.generate(CompletableFuture<Boolean>::new).limit(count).toList();
    threads =
        Stream.generate(() -> Thread.ofVirtual().unstarted(() -> work(task)))
            .limit(THREADS)
            .toList();
    threads.forEach(Thread::start);
  }

  private void work(Task task) {
    try {
      for (int index = next.getAndIncrement();
          index < builds.size();
          index = next.getAndIncrement()) {
        permits.acquire();
        try {
          task.build(index);
          builds.get(index).complete(true);
        } catch (RuntimeException | OutOfMemoryError e) {
          builds.get(index).completeExceptionally(e);
        } finally {
          permits.release();
        }
      }
    } catch (InterruptedException _) {
      // The sweep has ended.
    }
  }

  /** Waits for a variant's build, and throws what that did. */
  void await(int index) throws InterruptedException {
    try {
      builds.get(index).get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Problem problem ? problem : new IllegalStateException(e);
    }
  }

  /** Waits for the builds that are under way, and starts no more until {@link #resume}. */
  void pause() throws InterruptedException {
    permits.acquire(THREADS);
  }

  void resume() {
    permits.release(THREADS);
  }

  @Override
  public void close() {
    threads.forEach(Thread::interrupt);
  }
}
