package io.clserve.pool;

import static java.util.Objects.requireNonNullElse;

import io.clserve.linux.UnixSocket;
import io.clserve.protocol.Command;
import io.clserve.protocol.Reply;
import io.clserve.settings.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts, tests, tidies and retires one device's workers. Guarded by the pool's lock, which only
 * {@link #maintain} takes by itself.
 */
final class Crew {
  private static final Logger LOG = LoggerFactory.getLogger(Crew.class);
  private static final int MAX_STARTING = 2;
  private static final Duration TEST_BUILD_TIMEOUT = Duration.ofMinutes(1);

  /** A start would slow the request that has just taken the last spare. */
  private static final Duration SPARE_DELAY = Duration.ofMillis(100);

  private static final long IMMOVABLE_NANOS = Duration.ofSeconds(10).toNanos();

  /** A CPU driver's compiler doubles a worker's memory, and never gives that back. */
  private static final long COMPILER_IDLE_NANOS = Duration.ofSeconds(5).toNanos();

  /** What the pool does for itself with an idle worker. */
  private interface Chore {
    void with(Worker worker) throws InterruptedException;
  }

  final Object lock = new Object();
  final Roster roster = new Roster();
  final DeviceHealth health = new DeviceHealth();
  final int maxWorkers;
  private final Target target;
  private final Settings settings;
  private final WorkerStarter starter;
  private final Consumer<WorkerEnded> events;
  private final Runnable dispatch;
  private int starting;
  private int movingOut;
  private boolean testing;
  private volatile Command.@Nullable Load testProgram;
  private boolean closed;

  /**
   * @param dispatch is run under the lock whenever a worker has come, gone or become idle
   */
  Crew(
      Target target,
      Settings settings,
      WorkerStarter starter,
      Consumer<WorkerEnded> events,
      Runnable dispatch) {
    this.target = target;
    this.settings = settings;
    this.starter = starter;
    this.events = events;
    this.dispatch = dispatch;
    // A context takes about 530 MiB of a GPU.
    this.maxWorkers =
        requireNonNullElse(
            settings.workers().maxPerDevice(),
            Math.clamp(target.info().memoryBytes() >> 31, 4, 16));
  }

  int starting() {
    return starting;
  }

  boolean isClosed() {
    return closed;
  }

  /** Frees a seat, unless so many are free or about to be. */
  void makeRoom(int wanted, boolean urgent, long now) {
    if (maxWorkers - roster.seats.size() + roster.spares() + roster.leaving() + movingOut
        < wanted) {
      roster.victim(urgent, now).ifPresent(victim -> evict(victim, now));
    }
  }

  private void evict(Seat victim, long now) {
    Occupant occupant = victim.worker.occupant();
    if (occupant == null) {
      victim.worker.process.kill(Death.RETIRED);
      return;
    }
    movingOut++;
    victim.immovableUntilNanos = now + IMMOVABLE_NANOS;
    inBackground(
        victim,
        worker -> {
          try {
            if (occupant.moveOut(worker)) {
              worker.process.kill(Death.RETIRED);
            }
          } finally {
            synchronized (lock) {
              movingOut--;
            }
          }
        });
  }

  /** Starts the workers that requests lack, and a spare. */
  void supply(int lacking, long now) {
    // The first request needs two workers, one to build and one to run.
    long wanted = Math.max(lacking, roster.seats.size() + starting < 2 ? 2 : 1) - roster.spares();
    while (!closed
        && starting < Math.min(wanted, MAX_STARTING)
        && roster.seats.size() + starting < maxWorkers
        && health.mayStartWorker(now)) {
      starting++;
      Duration delay = lacking == 0 && !roster.seats.isEmpty() ? SPARE_DELAY : Duration.ZERO;
      Thread.ofPlatform().daemon().name("worker-start").start(() -> startWorker(delay));
    }
  }

  private void startWorker(Duration delay) {
    try {
      Thread.sleep(delay);
      var seat = new Seat(new Worker(starter.start(target)));
      synchronized (lock) {
        roster.seats.add(seat);
        if (closed) {
          seat.worker.process.kill(Death.SHUTDOWN);
        }
        health.workerStarted();
      }
      var _ = seat.worker.process.ended().thenAccept(death -> ended(seat, death));
    } catch (IOException | InterruptedException | RuntimeException e) {
      failed(false, "a worker could not start: " + e.getMessage());
    } finally {
      synchronized (lock) {
        starting--;
        dispatch.run();
        testIfDue();
      }
    }
  }

  private void failed(boolean inTest, String reason) {
    synchronized (lock) {
      if (health.failed(inTest, reason, System.nanoTime()) && !closed) {
        LOG.warn("On {}, {}", target.id(), reason);
      }
    }
  }

  private void ended(Seat seat, Death death) {
    synchronized (lock) {
      roster.seats.remove(seat);
      if (seat.share != null && death.isChargeable()) {
        seat.share.crashed(System.nanoTime());
      }
      dispatch.run();
    }
    if (death != Death.RETIRED && death != Death.SHUTDOWN) {
      events.accept(new WorkerEnded(target.id(), seat.worker.process.pid(), death, seat.requestId));
    }
  }

  /** Retires, tidies and tests idle workers. */
  void maintain() {
    List<Seat> seats;
    synchronized (lock) {
      seats = List.copyOf(roster.seats);
    }
    Set<Seat> cluttered = seats.stream().filter(this::isCluttered).collect(Collectors.toSet());
    synchronized (lock) {
      long now = System.nanoTime();
      for (Seat seat : seats.stream().filter(Seat::isIdle).toList()) {
        if (cluttered.contains(seat) && seat.share != null && now - seat.immovableUntilNanos >= 0) {
          evict(seat, now);
        } else if (hasIdledOut(seat, now)) {
          seat.worker.process.kill(Death.RETIRED);
        } else if (seat.worker.hasDeferred()) {
          inBackground(seat, Worker::sendDeferred);
        }
      }
      dispatch.run();
      testIfDue();
    }
  }

  private boolean hasIdledOut(Seat seat, long now) {
    long idle = now - seat.sinceNanos;
    return seat.worker.occupant() == null
        && ((seat.share != null && idle > settings.workers().idle().toNanos())
            || (target.info().runsOnHost()
                && seat.worker.hasCompiled()
                && idle > COMPILER_IDLE_NANOS));
  }

  /** Drivers leave compiled kernels in the scratch folder. */
  private boolean isCluttered(Seat seat) {
    try {
      return seat.worker.takeUsed()
          && FileUtils.sizeOfDirectory(seat.worker.process.scratch().toFile())
              > settings.workers().scratch().toBytes();
    } catch (UncheckedIOException | IllegalArgumentException _) {
      return false; // A file went away during the count.
    }
  }

  private void testIfDue() {
    Optional<Seat> tester = roster.tester();
    if (!testing && health.needsTest(System.nanoTime()) && tester.isPresent()) {
      testing = true;
      boolean spare = tester.get().share == null;
      inBackground(
          tester.get(),
          worker -> {
            try {
              test(worker, spare);
              synchronized (lock) {
                health.worked(System.nanoTime());
              }
            } catch (WorkerLost e) {
              testProgram = null;
              failed(true, "a test kernel failed: " + e.getMessage());
            } finally {
              synchronized (lock) {
                testing = false;
              }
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
        && target.info().runsOnHost()
        && worker.compile(
                new Command.Compile("", Command.SelfTest.SOURCE, Map.of(), List.of(), ""),
                TEST_BUILD_TIMEOUT)
            instanceof Reply.Compiled compiled) {
      testProgram = new Command.Load(Command.SelfTest.PROGRAM, compiled.binary(), "");
    }
    Command.Load built = testProgram;
    worker.load(built == null ? List.of() : List.of(built));
    worker.perform(new Command.SelfTest(), UnixSocket.NO_DESCRIPTOR, 0);
  }

  private void inBackground(Seat seat, Chore chore) {
    seat.setBusy(true, System.nanoTime());
    Thread.startVirtualThread(
        () -> {
          try {
            chore.with(seat.worker);
          } catch (WorkerLost | InterruptedException _) {
            // Its end is reported like any other's.
          } finally {
            synchronized (lock) {
              seat.setBusy(false, System.nanoTime());
              dispatch.run();
            }
          }
        });
  }

  /** Ends every worker, and starts no more. Returns their processes, which take a moment to go. */
  List<WorkerProcess> close() {
    closed = true;
    List<WorkerProcess> processes = roster.seats.stream().map(seat -> seat.worker.process).toList();
    processes.forEach(process -> process.kill(Death.SHUTDOWN));
    return processes;
  }
}
