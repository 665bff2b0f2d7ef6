package io.clserve.server.pool;

import io.clserve.server.process.DeviceAddress;
import io.clserve.server.process.Driver;
import io.clserve.server.process.Worker;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.Tenant;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/** A GPU's pool with fake workers. It has no threads: all happens as the test moves its clock. */
final class FakePool implements Clock {
  static final int MAX_WORKERS = 6;
  private static final long START_NANOS = Duration.ofMillis(30).toNanos();

  private record Due(long nanos, long order, Runnable task) {}

  final DevicePool pool;
  final List<FakeWorker> workers = new ArrayList<>();
  boolean workersStart = true;
  int threadsToRefuse;
  private final PriorityQueue<Due> due =
      new PriorityQueue<>(Comparator.comparingLong(Due::nanos).thenComparingLong(Due::order));
  private long now;
  private long scheduled;

  FakePool() {
    var values = Map.of("clserve.limits.queue-depth", 12);
    Settings settings =
        new Binder(new MapConfigurationPropertySource(values))
            .bindOrCreate("clserve", Settings.class);
    var gpu = new DeviceInfo(DeviceType.GPU, null, null, List.of(), null, false, Map.of());
    pool =
        new DevicePool(
            new DeviceAddress("gpu0", new Driver(null), 0, 0, gpu),
            settings,
            MAX_WORKERS,
            this::startWorker,
            this,
            this::startThread,
            _ -> {});
  }

  private Worker startWorker() throws IOException {
    if (!workersStart) {
      throw new IOException("no context");
    }
    workers.add(new FakeWorker(workers.size()));
    return workers.getLast();
  }

  private void startThread(Runnable task) {
    if (threadsToRefuse > 0) {
      threadsToRefuse--;
      throw new OutOfMemoryError("unable to create native thread");
    }
    schedule(task, START_NANOS);
  }

  @Override
  public long nanos() {
    return now;
  }

  @Override
  public void schedule(Runnable task, long delayNanos) {
    due.add(new Due(now + delayNanos, scheduled++, task));
  }

  void pass(long millis) {
    long end = now + Duration.ofMillis(millis).toNanos();
    List.copyOf(workers).forEach(FakeWorker::exit);
    while (!due.isEmpty() && due.peek().nanos <= end) {
      Due next = due.remove();
      now = next.nanos;
      next.task.run();
    }
    now = end;
  }

  static Caller caller(String tenant, long waitMillis) {
    return new Caller(new Tenant(tenant), new Deadline(Duration.ofMillis(waitMillis)), "request");
  }

  Lease request(String tenant, Role role, long waitMillis) {
    return request(new Lease.Request(caller(tenant, waitMillis), role, Lease.Access.SHARED, null));
  }

  Lease request(String tenant, Role role, Lease.Access access) {
    return request(new Lease.Request(caller(tenant, 60_000), role, access, null));
  }

  Lease request(Lease.Request request) {
    var lease = new Lease(pool, request, now);
    pool.enqueue(lease);
    return lease;
  }

  static boolean isWaiting(Lease lease) {
    return lease.state() == Lease.State.WAITING;
  }

  /** Null unless it is granted. */
  static Worker workerOf(Lease lease) {
    return lease.state() == Lease.State.GRANTED ? lease.worker() : null;
  }
}
