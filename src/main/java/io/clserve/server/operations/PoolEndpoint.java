package io.clserve.server.operations;

import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.pool.PoolState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/pool}: every worker, and the shared memory that requests hold. */
@Component
@Endpoint(id = "pool")
record PoolEndpoint(Inventory inventory, MemoryBudgets budgets) {

  record WorkerContext(int platform, String platformName, List<String> devices) {}

  /** One worker. A spare has no role. */
  record Entry(
      long pid, String device, String state, @Nullable String role, WorkerContext context) {}

  record Pool(List<Entry> workers, int starting, int waiting, Map<String, Long> reservedBytes) {}

  @ReadOperation
  Pool pool() {
    var workers = new ArrayList<Entry>();
    int starting = 0;
    int waiting = 0;
    for (Device device : inventory.devices()) {
      if (device.workers() != null) {
        PoolState state = device.pool().state();
        var context =
            new WorkerContext(
                device.platform().index(), device.platform().info().name(), List.of(device.id()));
        for (PoolState.Member worker : state.workers()) {
          String role = Objects.toString(worker.role(), null);
          workers.add(
              new Entry(worker.pid(), device.id(), worker.state().toString(), role, context));
        }
        starting += state.starting();
        waiting += state.waiting();
      }
    }
    return new Pool(workers, starting, waiting, budgets.heldBytes());
  }
}
