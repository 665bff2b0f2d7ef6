package io.clserve.operations;

import io.clserve.devices.Inventory;
import io.clserve.devices.Platform;
import io.clserve.model.PlatformInfo;
import io.clserve.pool.Sandbox;
import io.clserve.settings.Settings;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.springframework.boot.actuate.info.Info;
import org.springframework.boot.actuate.info.InfoContributor;
import org.springframework.stereotype.Component;

/** Adds the drivers and the workers' confinement to {@code /actuator/info}. */
@Component
final class ServerInfo implements InfoContributor {
  private final Inventory inventory;
  private final Sandbox sandbox;
  private final Settings settings;

  ServerInfo(Inventory inventory, Sandbox sandbox, Settings settings) {
    this.inventory = inventory;
    this.sandbox = sandbox;
    this.settings = settings;
  }

  @Override
  public void contribute(Info.Builder info) {
    info.withDetail("drivers", inventory.platforms().stream().map(this::driver).toList())
        .withDetail("driverFailures", inventory.driverFailures())
        .withDetail(
            "confinement",
            Map.of(
                "mode",
                settings.confinement().mode().name().toLowerCase(Locale.ROOT),
                "missing",
                sandbox.missing()));
  }

  private Map<String, Object> driver(Platform platform) {
    var versions = new LinkedHashMap<String, String>();
    inventory.devices().stream()
        .filter(device -> device.platform().index() == platform.index())
        .forEach(device -> versions.put(device.id(), device.info().text("driver_version")));
    PlatformInfo info = platform.info();
    return Map.of(
        "platform",
        info.name(),
        "vendor",
        info.vendor(),
        "version",
        info.version(),
        "devices",
        versions);
  }
}
