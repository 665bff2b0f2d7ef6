package io.clserve.server.operations;

import static java.util.Objects.requireNonNull;

import io.clserve.server.buffers.Transfers;
import io.clserve.server.devices.Inventory;
import io.clserve.server.http.RequestFailed;
import io.clserve.server.programs.Builds;
import io.clserve.shared.model.Code;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Counts transfers, cache look-ups and failed requests. Every series starts at zero. */
@Component
final class EventCounters {
  private record Directions(Counter upload, Counter download) {}

  private final MeterRegistry registry;
  private final Map<String, Directions> transfers = new ConcurrentHashMap<>();
  private final Map<Builds.Origin, Counter> lookUps = new EnumMap<>(Builds.Origin.class);
  private final Map<Code, Counter> failures = new EnumMap<>(Code.class);

  EventCounters(MeterRegistry registry, Inventory inventory) {
    this.registry = registry;
    inventory.devices().forEach(device -> transfers.put(device.id(), directions(device.id())));
    for (Builds.Origin origin : Builds.Origin.values()) {
      lookUps.put(
          origin,
          Counter.builder("clserve.program.cache")
              .description("Programs that were found in memory, found on disk, or compiled")
              .tag("result", origin.toString())
              .register(registry));
    }
    for (Code code : Code.values()) {
      failures.put(
          code,
          Counter.builder("clserve.request.failures")
              .description("HTTP requests that were refused or failed, on any route")
              .tag("code", code.toString())
              .register(registry));
    }
  }

  @EventListener
  void moved(Transfers.Moved moved) {
    Directions directions = transfers.computeIfAbsent(moved.device(), this::directions);
    directions.upload.increment((double) moved.uploadedBytes());
    directions.download.increment((double) moved.downloadedBytes());
  }

  @EventListener
  void lookedUp(Builds.Origin origin) {
    requireNonNull(lookUps.get(origin)).increment();
  }

  @EventListener
  void failed(RequestFailed failed) {
    requireNonNull(failures.get(failed.code())).increment();
  }

  private Directions directions(String device) {
    return new Directions(transfer(device, "upload"), transfer(device, "download"));
  }

  private Counter transfer(String device, String direction) {
    return Counter.builder("clserve.transfer")
        .baseUnit("bytes")
        .description(
            "Data of executions, resident buffers and contexts that the device took or gave")
        .tags("device", device, "direction", direction)
        .register(registry);
  }
}
