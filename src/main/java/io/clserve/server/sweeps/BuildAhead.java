package io.clserve.server.sweeps;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.search.Strategy;
import io.clserve.shared.model.Problem;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * The variants that a strategy has proposed and that have yet to run. They are built in parallel
 * while earlier ones run, and the threads of a sweep's devices take them in order.
 */
final class BuildAhead implements AutoCloseable {
  /** Builds the variant of an index. */
  interface Builder {
    void build(long index) throws InterruptedException;
  }

  record Proposal(long index, Future<?> build) {
    /** Throws what the build did. */
    void awaitBuild() throws InterruptedException {
      await(build);
    }
  }

  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final Builder builder;
  private final int depth;

  @GuardedBy("this")
  private final Strategy strategy;

  @GuardedBy("this")
  private final Deque<Proposal> waiting = new ArrayDeque<>();

  @GuardedBy("this")
  private int unproposed;

  @GuardedBy("this")
  private int takers;

  /**
   * @param depth how many wait at a time. The strategy proposes without knowing their times
   * @param takers the number of threads that call {@link #next}
   */
  BuildAhead(Strategy strategy, int total, int depth, int takers, Builder builder) {
    this.strategy = strategy;
    this.unproposed = total;
    this.depth = depth;
    this.takers = takers;
    this.builder = builder;
  }

  /** Proposes variants, and starts their builds, until enough are waiting. */
  synchronized void fill() {
    for (; unproposed > 0 && waiting.size() < depth; unproposed--) {
      long index = strategy.next().orElseThrow();
      Future<?> build =
          threads.submit(
              () -> {
                builder.build(index);
                return null;
              });
      waiting.add(new Proposal(index, build));
    }
  }

  /** Null when none is left, after which the thread must not call again. */
  synchronized @Nullable Proposal next() {
    Proposal next = waiting.poll();
    takers -= next == null ? 1 : 0;
    fill();
    return next;
  }

  /** Leaves a variant and all later ones to the other threads. It says false if there are none. */
  synchronized boolean leaveToOthers(Proposal proposal) {
    waiting.addFirst(proposal);
    return --takers > 0;
  }

  synchronized void learn(long index, double cost) {
    strategy.learn(index, cost);
  }

  /** Waits for a task on another thread, and throws its {@link Problem} on this one. */
  static void await(Future<?> task) throws InterruptedException {
    try {
      task.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Problem problem ? problem : new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
