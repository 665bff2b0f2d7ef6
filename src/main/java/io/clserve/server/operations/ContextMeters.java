package io.clserve.server.operations;

import static java.util.Objects.requireNonNull;

import io.clserve.server.contexts.BatchEnded;
import io.clserve.server.contexts.ContextEnded;
import io.clserve.server.contexts.Contexts;
import io.clserve.server.contexts.RemoteContext;
import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** The remote contexts of each device, their work and their ends. Every series starts at zero. */
@Component
final class ContextMeters {
  private record Work(Counter batches, Counter succeeded, Counter failed) {}

  private final MeterRegistry registry;
  private final Map<String, Work> workByDevice = new HashMap<>();

  ContextMeters(MeterRegistry registry, Inventory inventory, Contexts contexts) {
    this.registry = registry;
    for (Device device : inventory.devices()) {
      String id = device.id();
      Supplier<Stream<RemoteContext>> own =
          () -> contexts.all().stream().filter(context -> context.device().equals(device));
      Gauge.builder("clserve.contexts", () -> own.get().count())
          .description("Remote OpenCL contexts")
          .tag("device", id)
          .register(registry);
      Gauge.builder(
              "clserve.context.memory",
              () -> own.get().mapToLong(context -> context.describe().memoryBytes()).sum())
          .baseUnit("bytes")
          .description("Size of all contexts' buffers and images")
          .tag("device", id)
          .register(registry);
      Counter batches =
          Counter.builder("clserve.context.batches")
              .description("Batches that contexts have run")
              .tag("device", id)
              .register(registry);
      workByDevice.put(id, new Work(batches, commands(id, "ok"), commands(id, "failed")));
      for (ContextEnded.Reason reason : ContextEnded.Reason.values()) {
        ends(id, reason);
      }
    }
  }

  @EventListener
  void ran(BatchEnded batch) {
    Work work = requireNonNull(workByDevice.get(batch.device()));
    work.batches.increment();
    work.succeeded.increment(Math.max(0, batch.commands() - batch.failedCommands()));
    work.failed.increment(batch.failedCommands());
  }

  @EventListener
  void ended(ContextEnded ended) {
    ends(ended.device(), ended.reason()).increment();
  }

  private Counter commands(String device, String outcome) {
    return Counter.builder("clserve.context.commands")
        .description("Commands in those batches")
        .tags("device", device, "outcome", outcome)
        .register(registry);
  }

  private Counter ends(String device, ContextEnded.Reason reason) {
    return Counter.builder("clserve.context.ends")
        .description("Contexts that have ended")
        .tags("device", device, "reason", reason.toString())
        .register(registry);
  }
}
