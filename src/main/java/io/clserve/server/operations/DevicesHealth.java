package io.clserve.server.operations;

import io.clserve.server.devices.Inventory;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/** Readiness: a device of the wanted type works. */
@Component("devices")
record DevicesHealth(Inventory inventory) implements HealthIndicator {

  @Override
  public Health health() {
    String reason = inventory.whyNotReady();
    return reason == null
        ? Health.up().build()
        : Health.down().withDetail("reason", reason).build();
  }
}
