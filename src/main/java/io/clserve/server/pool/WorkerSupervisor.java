package io.clserve.server.pool;

import io.clserve.server.process.DeviceAddress;
import io.clserve.server.process.ExitReason;
import io.clserve.server.process.Worker;
import io.clserve.server.process.WorkerLost;
import io.clserve.server.settings.Settings;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts, tests, tidies and retires one device's workers. */
final class WorkerSupervisor {
  private static final Logger LOG = LoggerFactory.getLogger(WorkerSupervisor.class);
  private static final int MAX_STARTING = 2;
  private static final Duration TEST_BUILD_TIMEOUT = Duration.ofMinutes(1);

  /** A start would slow the request that has just taken the last spare. */
  private static final Duration SPARE_DELAY = Duration.ofMillis(100);

  private static final long IMMOVABLE_NANOS = Duration.ofSeconds(10).toNanos();

  /** A CPU driver's compiler doubles a worker's memory, and never gives that back. */
  private static final long COMPILER_IDLE_NANOS = Duration.ofSeconds(5).toNanos();

  private static final String CONFINEMENT_ADVICE =
      " (if the driver works elsewhere, confinement may hide files that it needs: add their folders"
          + " to clserve.confinement.readable)";

  /**
   * What it shares with its pool.
   *
   * @param lock guards the others
   * @param dispatch is run whenever a worker has come, gone or become idle
   */
  record Pool(Object lock, WorkerSet workers, DeviceHealth health, Runnable dispatch) {}

  final int maxWorkers;
  private final DeviceAddress address;
  private final Settings settings;
  private final Object lock;
  private final WorkerSet workers;
  private final DeviceHealth health;
  private final Runnable dispatch;
  private final WorkerFactory factory;
  private final Clock clock;
  private final Executor background;
  private final Consumer<WorkerEnded> events;
  private volatile Command.@Nullable Load testProgram;
  private int starting;
  private boolean closed;

  /** Apart from {@link #maintain}, its methods must be called with the pool's lock held. */
  WorkerSupervisor(
      DeviceAddress address,
      Settings settings,
      int maxWorkers,
      Pool pool,
      WorkerFactory factory,
      Clock clock,
      Executor background,
      Consumer<WorkerEnded> events) {
    this.address = address;
    this.settings = settings;
    this.lock = pool.lock;
    this.workers = pool.workers;
    this.health = pool.health;
    this.dispatch = pool.dispatch;
    this.factory = factory;
    this.clock = clock;
    this.background = background;
    this.events = events;
    this.maxWorkers = maxWorkers;
  }

  int starting() {
    return starting;
  }

  boolean isClosed() {
    return closed;
  }

  /** Retires a worker, unless there is room for so many more, or soon will be. */
  void makeRoom(int wanted, boolean urgent, long now) {
    if (maxWorkers - workers.sharedCount() + workers.spares() + workers.leaving() < wanted) {
      workers.victim(urgent, now).ifPresent(victim -> evict(victim, now));
    }
  }

  private void evict(PooledWorker victim, long now) {
    Evictable buffers = victim.buffers();
    if (buffers == null) {
      victim.worker.kill(ExitReason.RETIRED);
      return;
    }
    victim.immovableUntilNanos = now + IMMOVABLE_NANOS;
    inBackground(
        victim,
        PooledWorker.Use.EVICTION,
        worker -> {
          if (buffers.moveOut(worker)) {
            worker.kill(ExitReason.RETIRED);
          }
        });
  }

  /** Starts the workers that requests lack, and a spare. */
  void supply(int lacking, long now) {
    // A first request needs two workers, one to build and one to run. The spare that replaces them
    // starts during the build, since afterwards it would slow the calls that follow.
    boolean runAhead = workers.sharedCount() + starting < 2 || workers.hasFirstBuild();
    long wanted = Math.max(lacking, runAhead ? 2 : 1) - workers.spares();
    while (!closed
        && starting < Math.min(wanted, MAX_STARTING)
        && workers.sharedCount() + starting < maxWorkers
        && health.mayStartWorker(now)) {
      if (lacking == 0 && !workers.all.isEmpty()) {
        clock.schedule(this::startInBackground, SPARE_DELAY.toNanos());
      } else {
        startInBackground();
      }
      starting++;
    }
  }

  private void startInBackground() {
    try {
      background.execute(this::startWorker);
    } catch (OutOfMemoryError e) {
      synchronized (lock) {
        starting--;
        failedToStart(e);
      }
    }
  }

  private void startWorker() {
    try {
      var pooled = new PooledWorker(factory.start(), clock.nanos());
      synchronized (lock) {
        workers.all.add(pooled);
        if (closed) {
          pooled.worker.kill(ExitReason.SHUTDOWN);
        }
        health.workerStarted();
      }
      var _ = pooled.worker.ended().thenAccept(exitReason -> ended(pooled, exitReason));
    } catch (IOException | InterruptedException | RuntimeException | OutOfMemoryError e) {
      failedToStart(e);
    } finally {
      synchronized (lock) {
        starting--;
        dispatch.run();
        testIfDue();
      }
    }
  }

  private void failedToStart(Throwable cause) {
    failed(false, "a worker could not start: " + cause.getMessage());
  }

  private void failed(boolean inTest, String cause) {
    synchronized (lock) {
      boolean confined = settings.confinement().mode() != Settings.Confinement.Mode.OFF;
      String reason = confined && !health.hasEverWorked() ? cause + CONFINEMENT_ADVICE : cause;
      if (health.failed(inTest, reason, clock.nanos()) && !closed) {
        LOG.warn("On {}, {}", address.id(), reason);
      }
    }
  }

  private void ended(PooledWorker pooled, ExitReason exitReason) {
    synchronized (lock) {
      workers.all.remove(pooled);
      if (pooled.tenant != null && exitReason.isChargeable()) {
        pooled.tenant.crashed(clock.nanos());
      }
      dispatch.run();
    }
    if (exitReason != ExitReason.RETIRED && exitReason != ExitReason.SHUTDOWN) {
      events.accept(
          new WorkerEnded(address.id(), pooled.worker.pid(), exitReason, pooled.requestId));
    }
  }

  /** Retires, tidies and tests idle workers. */
  void maintain() {
    List<PooledWorker> used;
    synchronized (lock) {
      used = workers.all.stream().filter(pooled -> pooled.unmeasured).toList();
      used.forEach(pooled -> pooled.unmeasured = false);
    }
    List<PooledWorker> cluttered = used.stream().filter(this::isCluttered).toList();
    synchronized (lock) {
      long now = clock.nanos();
      for (PooledWorker pooled : workers.all.stream().filter(PooledWorker::isIdle).toList()) {
        if (cluttered.contains(pooled) && pooled.isMovable(now)) {
          evict(pooled, now);
        } else if (hasIdledOut(pooled, now)) {
          pooled.worker.kill(ExitReason.RETIRED);
        } else if (pooled.worker.hasDeferred()) {
          inBackground(pooled, PooledWorker.Use.CLEANUP, Worker::sendDeferred);
        }
      }
      dispatch.run();
      testIfDue();
    }
  }

  private boolean hasIdledOut(PooledWorker pooled, long now) {
    long idle = now - pooled.sinceNanos;
    return pooled.role != Role.CONTEXT
        && pooled.buffers() == null
        && ((pooled.tenant != null && idle > settings.workers().idle().toNanos())
            || (address.info().runsOnHost()
                && pooled.worker.hasCompiled()
                && idle > COMPILER_IDLE_NANOS));
  }

  /** Drivers leave compiled kernels in the scratch folder. */
  private boolean isCluttered(PooledWorker pooled) {
    return pooled.worker.scratchBytes() > settings.workers().scratch().toBytes();
  }

  private void testIfDue() {
    Optional<PooledWorker> tester = workers.tester();
    if (!workers.isTesting() && health.needsTest(clock.nanos()) && tester.isPresent()) {
      boolean spare = tester.get().tenant == null;
      inBackground(
          tester.get(),
          PooledWorker.Use.TEST,
          worker -> {
            try {
              test(worker, spare);
              synchronized (lock) {
                health.worked(clock.nanos());
              }
            } catch (WorkerLost e) {
              testProgram = null;
              failed(true, "a test kernel failed: " + e.getMessage());
            }
          });
    }
  }

  /**
   * On a CPU the test kernel is compiled once, and by a spare, since other tenants' workers will
   * run it.
   */
  private void test(Worker worker, boolean spare) throws InterruptedException {
    if (testProgram == null
        && spare
        && address.info().runsOnHost()
        && worker.compile(Command.SelfTest.COMPILE, TEST_BUILD_TIMEOUT)
            instanceof Reply.Compiled compiled) {
      testProgram = new Command.Load(Command.SelfTest.PROGRAM, compiled.binary(), "");
    }
    Command.Load built = testProgram;
    worker.load(built == null ? List.of() : List.of(built));
    worker.perform(new Command.SelfTest(), UnixSocket.NO_DESCRIPTOR, 0);
  }

  private void inBackground(PooledWorker pooled, PooledWorker.Use use, Worker.Action chore) {
    try {
      background.execute(() -> perform(pooled, chore));
      pooled.setUse(use, clock.nanos());
    } catch (OutOfMemoryError _) {
      // No thread can be started now. The worker stays idle, and the chore comes up again.
    }
  }

  private void perform(PooledWorker pooled, Worker.Action chore) {
    try {
      chore.with(pooled.worker);
    } catch (WorkerLost | InterruptedException _) {
      // Its end is reported like any other's.
    } finally {
      synchronized (lock) {
        pooled.setUse(PooledWorker.Use.NONE, clock.nanos());
        dispatch.run();
      }
    }
  }

  /** Ends every worker, and starts no more. Returns their processes, which take a moment to go. */
  List<Worker> close() {
    closed = true;
    List<Worker> all = workers.all.stream().map(pooled -> pooled.worker).toList();
    all.forEach(worker -> worker.kill(ExitReason.SHUTDOWN));
    return all;
  }
}
