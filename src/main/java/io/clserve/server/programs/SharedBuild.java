package io.clserve.server.programs;

import io.clserve.server.pool.Deadline;
import io.clserve.shared.model.Problem;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A build that requests wait for together, each within its own deadline. It has a thread of its
 * own, so that one who gives up does not fail the rest.
 */
final class SharedBuild extends CompletableFuture<@Nullable Build> {
  /** Finds or compiles the build, and calls back once it has a worker. */
  interface Task {
    Builds.Found run(Runnable onStart) throws InterruptedException;
  }

  private final CompletableFuture<Boolean> started = new CompletableFuture<>();
  private final CompletableFuture<Builds.Found> outcome = new CompletableFuture<>();
  private final Consumer<SharedBuild> forget;
  private @Nullable Thread thread;
  private int waiters;
  private boolean abandoned;

  /** Takes the callback that removes it from the cache if it fails or is abandoned. */
  SharedBuild(Consumer<SharedBuild> forget) {
    this.forget = forget;
  }

  /** The first caller's task is run. Returns null if all before this caller have just given up. */
  Builds.@Nullable Found await(Deadline deadline, Supplier<Problem> overdue, Task task)
      throws InterruptedException {
    boolean first;
    synchronized (this) {
      if (abandoned) {
        return null;
      }
      waiters++;
      first = thread == null;
      thread = first ? Thread.startVirtualThread(() -> run(task)) : thread;
    }
    try {
      if (!deadline.await(started)) {
        throw overdue.get();
      }
      return first ? outcome.get() : new Builds.Found(outcome.get().build(), Builds.Origin.HIT);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Problem problem ? problem : new IllegalStateException(e);
    } finally {
      leave();
    }
  }

  private void run(Task task) {
    try {
      Builds.Found found = task.run(() -> started.complete(true));
      complete(found.build());
      outcome.complete(found);
    } catch (Throwable e) {
      forget.accept(this);
      complete(null); // Caffeine would log a failure, and with it the user's text.
      outcome.completeExceptionally(e);
    } finally {
      started.complete(true);
    }
  }

  /** A build that nobody waits for leaves the queue. One that has begun is finished and kept. */
  private synchronized void leave() {
    if (--waiters == 0 && !started.isDone() && !outcome.isDone() && thread != null) {
      abandoned = true;
      forget.accept(this);
      thread.interrupt();
    }
  }
}
