package io.clserve.server.devices;

import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.PlatformInfo;
import io.clserve.shared.model.Version;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Platforms and devices as callers and operators are shown them. */
public final class Listings {
  private Listings() {}

  public static Map<String, @Nullable Object> describe(Platform platform, Inventory inventory) {
    PlatformInfo info = platform.info();
    var description = new LinkedHashMap<String, @Nullable Object>();
    description.put("index", platform.index());
    description.put("name", info.name());
    description.put("vendor", info.vendor());
    description.put("profile", info.profile());
    description.put("version", info.version());
    description.put("extensions", info.extensions());
    description.put("hostTimerResolution", info.hostTimerResolution());
    description.put("devices", on(platform, inventory.devices()).stream().map(Device::id).toList());
    return description;
  }

  public static Map<String, @Nullable Object> describe(Device device, boolean withProperties) {
    DeviceInfo info = device.info();
    String reason = device.brokenReason();
    var description = new LinkedHashMap<String, @Nullable Object>();
    description.put("id", device.id());
    description.put("type", info.type().toString());
    description.put("name", info.name());
    description.put("platform", device.platform().index());
    description.put("version", info.version());
    description.put("usable", reason == null);
    description.put("reason", reason);
    if (withProperties) {
      description.put("uuid", info.uuid());
      description.put("extensions", info.extensions());
      description.put("properties", info.properties());
    }
    return description;
  }

  /** Why devices that one might expect are missing. */
  public static List<String> notes(Inventory inventory) {
    return inventory.defaults().isEmpty()
        ? List.of(inventory.whyNoDevice())
        : inventory.driverFailures();
  }

  /** The devices under their platforms, for a terminal. */
  public static String tree(List<Device> devices, Inventory inventory) {
    var text = new StringBuilder();
    for (Platform platform : inventory.platforms()) {
      List<Device> own = on(platform, devices);
      if (!own.isEmpty() || platform.info().devices().isEmpty()) {
        text.append(
            "Platform %d: %s (%s)\n"
                .formatted(
                    platform.index(),
                    platform.info().name(),
                    shortVersion(platform.info().version())));
      }
      for (int i = 0; i < own.size(); i++) {
        DeviceInfo info = own.get(i).info();
        String reason = own.get(i).brokenReason();
        text.append(
            "  %s %s  %s (%s, %d compute units, %d MiB)%s\n"
                .formatted(
                    i == own.size() - 1 ? "`-" : "|-",
                    own.get(i).id(),
                    info.name(),
                    shortVersion(info.version()),
                    info.number("max_compute_units"),
                    info.memoryBytes() >> 20,
                    reason == null ? "" : "  NOT USABLE: " + reason));
      }
    }
    notes(inventory).forEach(note -> text.append(note).append('\n'));
    return text.isEmpty() ? "No device matches.\n" : text.toString();
  }

  private static String shortVersion(String version) {
    return Version.parse(version).map(number -> "OpenCL " + number).orElse(version);
  }

  private static List<Device> on(Platform platform, List<Device> devices) {
    return devices.stream()
        .filter(device -> device.platform().index() == platform.index())
        .toList();
  }
}
