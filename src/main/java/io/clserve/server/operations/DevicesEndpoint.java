package io.clserve.server.operations;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.devices.Listings;
import io.clserve.server.sensors.Sensors;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/devices}: each device's properties, health and live readings. */
@Component
@Endpoint(id = "devices")
record DevicesEndpoint(Inventory inventory, Sensors sensors, Buffers buffers) {

  @ReadOperation
  Map<String, Object> devices() {
    List<?> devices = inventory.devices().stream().map(this::describe).toList();
    return Map.of("devices", devices, "notes", Listings.notes(inventory));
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
