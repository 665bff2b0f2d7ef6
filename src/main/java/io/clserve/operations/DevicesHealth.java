package io.clserve.operations;

import io.clserve.devices.Inventory;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/** Readiness: a device of the wanted type works. */
@Component("devices")
final class DevicesHealth implements HealthIndicator {
  private final Inventory inventory;

  DevicesHealth(Inventory inventory) {
    this.inventory = inventory;
  }

  @Override
  public Health health() {
    String reason = inventory.whyNotReady();
    return reason == null
        ? Health.up().build()
        : Health.down().withDetail("reason", reason).build();
  }
}
