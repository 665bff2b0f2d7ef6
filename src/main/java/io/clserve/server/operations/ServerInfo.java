package io.clserve.server.operations;

import io.clserve.server.devices.Inventory;
import io.clserve.server.devices.Platform;
import io.clserve.server.process.Sandbox;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.PlatformInfo;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.springframework.boot.actuate.info.Info;
import org.springframework.boot.actuate.info.InfoContributor;
import org.springframework.stereotype.Component;

/** Adds the drivers and the workers' confinement to {@code /actuator/info}. */
@Component
record ServerInfo(Inventory inventory, Sandbox sandbox, Settings settings)
    implements InfoContributor {

  record Driver(String platform, String vendor, String version, Map<String, String> devices) {}

  @Override
  public void contribute(Info.Builder info) {
    String mode = settings.confinement().mode().name().toLowerCase(Locale.ROOT);
    info.withDetail("drivers", inventory.platforms().stream().map(this::driver).toList())
        .withDetail("driverFailures", inventory.driverFailures())
        .withDetail("confinement", Map.of("mode", mode, "missing", sandbox.missing()));
  }

  private Driver driver(Platform platform) {
    var versions = new LinkedHashMap<String, String>();
    inventory.devices().stream()
        .filter(device -> device.platform().index() == platform.index())
        .forEach(device -> versions.put(device.id(), device.info().text("driver_version")));
    PlatformInfo info = platform.info();
    return new Driver(info.name(), info.vendor(), info.version(), versions);
  }
}
