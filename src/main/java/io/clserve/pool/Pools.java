package io.clserve.pool;

import io.clserve.settings.Settings;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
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

  public Pools(Settings settings, WorkerStarter starter, ApplicationEventPublisher events) {
    this.settings = settings;
    this.starter = starter;
    this.events = events;
  }

  /** Creates a device's pool, whose first workers start at once. */
  public DevicePool open(Target target) {
    var pool = new DevicePool(target, settings, starter, timer, events::publishEvent);
    pools.add(pool);
    pool.maintain();
    return pool;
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
