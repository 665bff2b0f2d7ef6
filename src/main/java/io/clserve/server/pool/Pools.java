package io.clserve.server.pool;

import io.clserve.server.process.DeviceAddress;
import io.clserve.server.process.ProcessWorker;
import io.clserve.server.process.WorkerStarter;
import io.clserve.server.settings.Settings;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.scheduling.annotation.Scheduled;

/** The pool of each device. */
public final class Pools implements AutoCloseable {
  private final Settings settings;
  private final WorkerStarter starter;
  private final ApplicationEventPublisher events;
  private final List<DevicePool> pools = new CopyOnWriteArrayList<>();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().daemon().name("pool-timer").factory());

  private final Clock clock =
      new Clock() {
        @Override
        public long nanos() {
          return System.nanoTime();
        }

        @Override
        public void schedule(Runnable task, long delayNanos) {
          var _ = timer.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
        }
      };

  // Starting a worker blocks in native code, which would pin a virtual thread.
  private final Executor background =
      task -> Thread.ofPlatform().daemon().name("pool-task").start(task);

  public Pools(Settings settings, WorkerStarter starter, ApplicationEventPublisher events) {
    this.settings = settings;
    this.starter = starter;
    this.events = events;
  }

  /** Creates a device's pool, whose first workers start at once. */
  public DevicePool open(DeviceAddress address) {
    return open(address, settings.workers().maxOn(address.info()), events::publishEvent);
  }

  /** Another pool on the same device, under another id. It has one worker, and reports nothing. */
  public DevicePool openCopy(DevicePool original, String id) {
    DeviceAddress at = original.address;
    return open(
        new DeviceAddress(id, at.driver(), at.platform(), at.index(), at.info()), 1, _ -> {});
  }

  private DevicePool open(DeviceAddress address, int maxWorkers, Consumer<WorkerEnded> onEnd) {
    var pool =
        new DevicePool(
            address,
            settings,
            maxWorkers,
            () -> new ProcessWorker(starter.start(address)),
            clock,
            background,
            onEnd);
    pools.add(pool);
    pool.maintain();
    return pool;
  }

  public void close(DevicePool pool) {
    pools.remove(pool);
    pool.close();
  }

  @Scheduled(fixedDelay = 1000)
  void maintain() {
    pools.forEach(DevicePool::maintain);
  }

  @Override
  public void close() {
    pools.forEach(DevicePool::close);
    timer.shutdownNow();
  }
}
