package io.clserve.operations;

import io.clserve.devices.Device;
import io.clserve.devices.Inventory;
import io.clserve.pool.PoolState;
import io.clserve.pool.Staging;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/pool}: every worker, and the shared memory that requests hold. */
@Component
@Endpoint(id = "pool")
public final class PoolEndpoint {
  /** A worker's context. */
  public record WorkerContext(int platform, String platformName, List<String> devices) {}

  /** One worker. A spare has no role. */
  public record Entry(
      long pid, String device, String state, @Nullable String role, WorkerContext context) {}

  /** The endpoint's answer. */
  public record Pool(
      List<Entry> workers, int starting, int waiting, Map<String, Long> reservedBytes) {}

  private final Inventory inventory;
  private final Staging staging;

  PoolEndpoint(Inventory inventory, Staging staging) {
    this.inventory = inventory;
    this.staging = staging;
  }

  @ReadOperation
  public Pool pool() {
    var workers = new ArrayList<Entry>();
    int starting = 0;
    int waiting = 0;
    for (Device device : inventory.devices()) {
      if (device.workers() != null) {
        PoolState state = device.pool().state();
        var context =
            new WorkerContext(
                device.platform().index(), device.platform().info().name(), List.of(device.id()));
        state
            .workers()
            .forEach(
                worker ->
                    workers.add(
                        new Entry(
                            worker.pid(),
                            device.id(),
                            worker.state(),
                            worker.role() == null ? null : worker.role().toString(),
                            context)));
        starting += state.starting();
        waiting += state.waiting();
      }
    }
    return new Pool(
        workers,
        starting,
        waiting,
        Map.of(
            "bodies",
            staging.bodies().heldBytes(),
            "results",
            staging.results().heldBytes(),
            "jobs",
            staging.jobResults().heldBytes()));
  }
}
