package io.clserve.server.sweeps;

import io.clserve.server.executions.PreparedRun;
import io.clserve.server.executions.ResultSink;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.DevicePool;
import io.clserve.server.pool.Lease;
import io.clserve.server.process.Worker;
import io.clserve.shared.protocol.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs one variant, and keeps the device's times for it. Each run takes its own turn. */
final class Stopwatch {
  private final PreparedRun run;
  private final Caller caller;
  private final DevicePool pool;
  private final ResultSink sink;
  private final Set<Worker> warm = new HashSet<>();
  private final List<Long> aloneNanos = new ArrayList<>();
  private final List<Long> accompaniedNanos = new ArrayList<>();
  private @Nullable String overrun;

  Stopwatch(PreparedRun run, Caller caller, DevicePool pool, ResultSink sink) {
    this.run = run;
    this.caller = caller;
    this.pool = pool;
    this.sink = sink;
  }

  /**
   * Runs like any execution, and downloads. A variant that hangs does so here, and blocks nobody.
   *
   * @param first runs just before it, in the same worker
   */
  void warmUp(@Nullable PreparedRun first) throws InterruptedException {
    run.withWorker(
        caller.renewed(),
        false,
        lease -> {
          if (first != null) {
            first.submit(lease, false, sink);
          }
          return submit(lease, true);
        });
  }

  /**
   * Runs with the device to itself. If that kept others waiting, it then pauses for as long as it
   * ran, so that they get half of the device's time.
   */
  void time(boolean download) throws InterruptedException {
    long pauseNanos =
        run.withWorker(
            caller.renewed(),
            true,
            lease -> {
              if (!warm.contains(lease.worker())) {
                submit(lease, false);
              }
              long nanos = submit(lease, download);
              (lease.wasAccompanied() ? accompaniedNanos : aloneNanos).add(nanos);
              return pool.load() > 1 ? System.nanoTime() - lease.grantedNanos() : 0;
            });
    Thread.sleep(Duration.ofNanos(pauseNanos));
  }

  private long submit(Lease lease, boolean download) throws InterruptedException {
    Reply.Ran ran = run.submit(lease, download, sink);
    warm.add(lease.worker());
    run.plan().buffers().stream()
        .filter(bound -> ran.overrun().contains(bound.index))
        .findFirst()
        .ifPresent(bound -> overrun = bound.name);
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
