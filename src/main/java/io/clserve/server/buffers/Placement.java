package io.clserve.server.buffers;

import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.devices.Selector;
import io.clserve.server.devices.WarmUpDevice;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Chooses the device for some work. Resident buffers tie it to theirs. */
@Component
public record Placement(Inventory inventory, Buffers buffers, WarmUpDevice warmUp) {

  /** The device for work that uses these buffers, each under the name of its argument. */
  public Device choose(Tenant tenant, Selector given, Map<String, ResidentBuffer> used) {
    Selector selector = resolve(tenant, given);
    if (used.isEmpty()) {
      Device chosen = inventory.choose(selector);
      return tenant.equals(Tenant.WARM_UP) ? warmUp.get() : chosen;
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

  /** A device, and then the working ones of its model and driver that the selector also allows. */
  public List<Device> identical(Tenant tenant, Selector given, Device first) {
    Stream<Device> others =
        inventory.matching(resolve(tenant, given)).stream()
            .filter(device -> device.brokenReason() == null && device.isSameModel(first));
    return Stream.concat(Stream.of(first), others).distinct().toList();
  }

  /** A buffer's id stands for its device. */
  public Selector resolve(Tenant tenant, Selector given) {
    String id = given.id();
    return id != null && Buffers.isId(id)
        ? Selector.of(buffers.find(tenant, id).device().id())
        : given;
  }
}
