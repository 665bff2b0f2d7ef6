package io.clserve.server.operations;

import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.pool.WorkerEnded;
import io.clserve.server.process.ExitReason;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Counts and logs each worker that ends other than by plan. */
@Component
final class WorkerRestarts {
  private static final Logger LOG = LoggerFactory.getLogger(WorkerRestarts.class);

  private final MeterRegistry registry;

  WorkerRestarts(MeterRegistry registry, Inventory inventory) {
    this.registry = registry;
    for (Device device : inventory.devices()) {
      EnumSet.complementOf(EnumSet.of(ExitReason.RETIRED, ExitReason.SHUTDOWN))
          .forEach(exitReason -> counter(device.id(), exitReason));
    }
  }

  @EventListener
  void ended(WorkerEnded ended) {
    counter(ended.device(), ended.exitReason()).increment();
    LoggingEventBuilder line =
        LOG.atWarn()
            .addKeyValue("device", ended.device())
            .addKeyValue("workerPid", ended.pid())
            .addKeyValue("reason", ended.exitReason().toString());
    (ended.requestId() == null ? line : line.addKeyValue("requestId", ended.requestId()))
        .log("Worker restarted");
  }

  private Counter counter(String device, ExitReason exitReason) {
    return Counter.builder("clserve.worker.restarts")
        .description("Workers that ended other than by plan, and so had to be replaced")
        .tags("device", device, "reason", exitReason.toString())
        .register(registry);
  }
}
