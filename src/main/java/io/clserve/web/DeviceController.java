package io.clserve.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.buffers.Placement;
import io.clserve.devices.Device;
import io.clserve.devices.Inventory;
import io.clserve.devices.Listings;
import io.clserve.pool.Caller;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/v1")
final class DeviceController {
  private final Inventory inventory;
  private final Placement placement;
  private final Limits limits;

  DeviceController(Inventory inventory, Placement placement, Settings settings) {
    this.placement = placement;
    this.inventory = inventory;
    this.limits = settings.limits();
  }

  @GetMapping("/platforms")
  Map<String, Object> platforms() {
    return Map.of(
        "platforms",
        inventory.platforms().stream()
            .map(platform -> Listings.describe(platform, inventory))
            .toList());
  }

  @GetMapping("/platforms/{index}")
  Map<String, @Nullable Object> platform(@PathVariable String index) {
    return Listings.describe(
        index.equals("default") ? inventory.defaultPlatform() : inventory.platform(index),
        inventory);
  }

  @GetMapping("/devices")
  ResponseEntity<Object> devices(Caller caller, HttpServletRequest request) {
    List<Device> devices =
        inventory.matching(
            placement.resolve(caller.tenant(), QueryString.of(request).selector(limits)));
    if (Format.choose(request, List.of(Format.JSON, Format.TEXT)) == Format.TEXT) {
      return ResponseEntity.ok()
          .contentType(new MediaType(MediaType.TEXT_PLAIN, UTF_8))
          .body(Listings.tree(devices, inventory));
    }
    return ResponseEntity.ok()
        .contentType(MediaType.APPLICATION_JSON)
        .body(
            Map.of(
                "devices",
                devices.stream().map(device -> Listings.describe(device, false)).toList(),
                "notes",
                Listings.notes(inventory)));
  }

  @GetMapping("/devices/{id}")
  Map<String, @Nullable Object> device(@PathVariable String id) {
    return Listings.describe(inventory.device(id), true);
  }
}
