package io.clserve.operations;

import io.clserve.devices.Device;
import io.clserve.devices.Inventory;
import io.clserve.pool.Death;
import io.clserve.pool.WorkerEnded;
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
      EnumSet.complementOf(EnumSet.of(Death.RETIRED, Death.SHUTDOWN))
          .forEach(death -> counter(device.id(), death));
    }
  }

  @EventListener
  void ended(WorkerEnded ended) {
    counter(ended.device(), ended.death()).increment();
    LoggingEventBuilder line =
        LOG.atWarn()
            .addKeyValue("device", ended.device())
            .addKeyValue("workerPid", ended.pid())
            .addKeyValue("reason", ended.death().toString());
    (ended.requestId() == null ? line : line.addKeyValue("requestId", ended.requestId()))
        .log("Worker restarted");
  }

  private Counter counter(String device, Death death) {
    return Counter.builder("clserve.worker.restarts")
        .description("Workers that ended other than by plan, and so had to be replaced")
        .tags("device", device, "reason", death.toString())
        .register(registry);
  }
}
