package io.clserve.operations;

import io.clserve.buffers.Buffers;
import io.clserve.devices.Device;
import io.clserve.devices.Inventory;
import io.clserve.devices.Listings;
import io.clserve.sensors.Sensors;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/devices}: each device's properties, health and live readings. */
@Component
@Endpoint(id = "devices")
public final class DevicesEndpoint {
  private final Inventory inventory;
  private final Sensors sensors;
  private final Buffers buffers;

  DevicesEndpoint(Inventory inventory, Sensors sensors, Buffers buffers) {
    this.inventory = inventory;
    this.sensors = sensors;
    this.buffers = buffers;
  }

  @ReadOperation
  public Map<String, Object> devices() {
    return Map.of(
        "devices",
        inventory.devices().stream().map(this::describe).toList(),
        "notes",
        Listings.notes(inventory));
  }

  private Map<String, @Nullable Object> describe(Device device) {
    String reason = device.downReason();
    Map<String, @Nullable Object> description = Listings.describe(device, true);
    description.put("pciAddress", device.info().pciAddress());
    description.put(
        "health",
        reason == null ? Map.of("status", "UP") : Map.of("status", "DOWN", "reason", reason));
    description.put("readings", sensors.of(device));
    description.put("residentBytes", buffers.bytesOn(device));
    return description;
  }
}
