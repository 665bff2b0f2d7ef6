package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.server.buffers.Placement;
import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.devices.Listings;
import io.clserve.server.http.Format;
import io.clserve.server.pool.Caller;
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
record DeviceController(Inventory inventory, Placement placement) {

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
        inventory.matching(placement.resolve(caller.tenant(), QueryString.of(request).selector()));
    if (Format.choose(request, List.of(Format.JSON, Format.TEXT)) == Format.TEXT) {
      return ResponseEntity.ok()
          .contentType(new MediaType(MediaType.TEXT_PLAIN, UTF_8))
          .body(Listings.tree(devices, inventory));
    }
    List<?> described = devices.stream().map(device -> Listings.describe(device, false)).toList();
    return ResponseEntity.ok()
        .contentType(MediaType.APPLICATION_JSON)
        .body(Map.of("devices", described, "notes", Listings.notes(inventory)));
  }

  @GetMapping("/devices/{id}")
  Map<String, @Nullable Object> device(@PathVariable String id) {
    return Listings.describe(inventory.device(id), true);
  }
}
