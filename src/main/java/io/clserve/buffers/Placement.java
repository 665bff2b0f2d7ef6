package io.clserve.buffers;

import io.clserve.devices.Device;
import io.clserve.devices.Inventory;
import io.clserve.devices.Selector;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import java.util.List;
import java.util.Map;
import org.springframework.stereotype.Component;

/** Chooses the device for some work. Resident buffers tie it to theirs. */
@Component
public final class Placement {
  private final Inventory inventory;
  private final Buffers buffers;

  Placement(Inventory inventory, Buffers buffers) {
    this.inventory = inventory;
    this.buffers = buffers;
  }

  /** The device for work that uses these buffers, each under the name of its argument. */
  public Device choose(Tenant tenant, Selector given, Map<String, ResidentBuffer> used) {
    Selector selector = resolve(tenant, given);
    if (used.isEmpty()) {
      return inventory.choose(selector);
    }
    List<Device> allowed = inventory.matching(selector);
    for (var entry : used.entrySet()) {
      Device device = entry.getValue().device();
      if (!allowed.contains(device)) {
        throw Problem.argument(
            entry.getKey(),
            "is resident on %s, but the request's 'device' or another of its buffers puts the work elsewhere. Create a job's buffers with ?device=ID to keep them together."
                .formatted(device.id()));
      }
      allowed = List.of(device);
    }
    return allowed.getFirst();
  }

  /** A buffer's id stands for its device. */
  public Selector resolve(Tenant tenant, Selector given) {
    String id = given.id();
    return id != null && Buffers.isId(id)
        ? Selector.of(buffers.find(tenant, id).device().id())
        : given;
  }
}
