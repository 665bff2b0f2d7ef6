package io.clserve.server.operations;

import io.clserve.server.access.Access;
import io.clserve.server.devices.Inventory;
import io.clserve.server.devices.Listings;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Logs the devices found, and a request to try. */
@Component
record Welcome(Inventory inventory, Access access, Environment environment) {
  private static final Logger LOG = LoggerFactory.getLogger(Welcome.class);
  private static final String REQUEST =
      """
      {"source": "kernel void twice(global float* v) { v[get_global_id(0)] *= 2; }", "global": 3, "args": {"v": [1, 2, 3]}}\
      """;

  @EventListener(ApplicationReadyEvent.class)
  void log() {
    if (inventory.defaults().isEmpty()) {
      LOG.error("Not ready. {}", inventory.whyNoDevice());
      return;
    }
    Listings.tree(inventory.devices(), inventory).lines().forEach(LOG::info);
    String address = environment.getProperty("server.address", "");
    String host =
        List.of("", "127.0.0.1", "0.0.0.0", "::").contains(address)
            ? "localhost"
            : address.contains(":") ? "[" + address + "]" : address;
    LOG.info(
        "Try: curl {}:{}/v1/executions{} -d '{}'",
        host,
        environment.getProperty("local.server.port"),
        access.isOpen() ? "" : " -H \"Authorization: Bearer $KEY\"",
        REQUEST);
  }
}
