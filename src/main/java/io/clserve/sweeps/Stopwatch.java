package io.clserve.sweeps;

import io.clserve.executions.Rehearsal;
import io.clserve.pool.DevicePool;
import io.clserve.pool.Worker;
import io.clserve.protocol.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs one variant, and keeps the device's times for it. Others get their turn between runs. */
final class Stopwatch {
  private final Rehearsal rehearsal;
  private final DevicePool pool;
  private final Set<Worker> warm = new HashSet<>();
  private final List<Long> aloneNanos = new ArrayList<>();
  private final List<Long> accompaniedNanos = new ArrayList<>();
  private @Nullable String overrun;
  private long owedNanos;

  Stopwatch(Rehearsal rehearsal, DevicePool pool) {
    this.rehearsal = rehearsal;
    this.pool = pool;
  }

  /**
   * Runs like any execution, and downloads. A variant that hangs does so here, and blocks nobody.
   */
  void warmUp() throws InterruptedException {
    rehearsal.withWorker(false, worker -> runIn(worker, true));
  }

  /** The same, straight after another execution in the same worker. */
  void warmUpAfter(Rehearsal first) throws InterruptedException {
    rehearsal.withWorker(
        false,
        worker -> {
          first.runIn(worker, false, _ -> {});
          return runIn(worker, true);
        });
  }

  /** Runs with the device to itself. */
  void time(boolean download) throws InterruptedException {
    rehearsal.withWorker(
        true,
        worker -> {
          long start = System.nanoTime();
          if (!warm.contains(worker)) {
            runIn(worker, false);
          }
          long nanos = runIn(worker, download);
          owedNanos = pool.load() > 1 ? System.nanoTime() - start : 0;
          return (worker.wasAccompanied() ? accompaniedNanos : aloneNanos).add(nanos);
        });
    // Whoever had to wait gets as long, or a client with one call at a time would get one a run.
    Thread.sleep(Duration.ofNanos(owedNanos));
  }

  private long runIn(Worker worker, boolean download) throws InterruptedException {
    Reply.Ran ran = rehearsal.runIn(worker, download, _ -> {});
    warm.add(worker);
    rehearsal.overrun(ran).ifPresent(name -> overrun = name);
    return ran.kernelNanos();
  }

  /** The buffer past whose end a run wrote, or null. */
  @Nullable String overrun() {
    return overrun;
  }

  /** Whether other work was on the device during every timed run. */
  boolean isDisturbed() {
    return aloneNanos.isEmpty();
  }

  /** Of the undisturbed runs, if there were any. */
  Row.Times times() {
    List<Long> sorted = (isDisturbed() ? accompaniedNanos : aloneNanos).stream().sorted().toList();
    return new Row.Times(
        sorted.getFirst() / 1e3,
        (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2e3,
        sorted.getLast() / 1e3);
  }
}
