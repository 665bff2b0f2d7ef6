package io.clserve.server.operations;

import static java.util.Objects.requireNonNull;

import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.executions.ExecutionEnded;
import io.clserve.server.executions.Timing;
import io.clserve.shared.model.Code;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Times executions. The meters are found ahead, since a registry's look-up is slow. */
@Component
final class ExecutionMeters {

  /** From a small kernel's launch to the longest time-out. */
  static final Duration[] BUCKETS =
      DoubleStream.of(
              10e-6, 25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05,
              0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600)
          .mapToObj(seconds -> Duration.ofNanos(Math.round(seconds * 1e9)))
          .toArray(Duration[]::new);

  /** Registered at zero, so that a rate shows their first case. All codes would be too many. */
  private static final List<Code> USUAL_FAILURES =
      List.of(Code.BUILD_FAILED, Code.INVALID_ARGUMENT, Code.KERNEL_CRASHED, Code.KERNEL_TIMEOUT);

  private record Timers(Timer ok, Map<String, Timer> phases) {}

  private final MeterRegistry registry;
  private final Map<String, Timers> byDevice = new ConcurrentHashMap<>();

  ExecutionMeters(MeterRegistry registry, Inventory inventory) {
    this.registry = registry;
    for (Device device : inventory.devices()) {
      byDevice.put(device.id(), timers(device.id()));
      USUAL_FAILURES.forEach(code -> total(device.id(), code.toString()));
    }
  }

  @EventListener
  void record(ExecutionEnded ended) {
    Timing timing = ended.timing();
    if (timing == null) {
      total(ended.device(), String.valueOf(ended.failure())).record(ended.total());
      return;
    }
    Timers timers = byDevice.computeIfAbsent(ended.device(), this::timers);
    timers.ok.record(ended.total());
    timing
        .phases()
        .forEach(
            (phase, nanos) ->
                requireNonNull(timers.phases.get(phase)).record(nanos, TimeUnit.NANOSECONDS));
  }

  private Timers timers(String device) {
    return new Timers(
        total(device, "ok"),
        Stream.of("queue", "build", "upload", "kernel", "download")
            .collect(Collectors.toMap(name -> name, name -> phase(device, name))));
  }

  private Timer total(String device, String outcome) {
    return Timer.builder("clserve.execution")
        .description("Time from an execution's arrival until its result or error was ready")
        .tags("device", device, "outcome", outcome)
        .serviceLevelObjectives(BUCKETS)
        .register(registry);
  }

  private Timer phase(String device, String phase) {
    return Timer.builder("clserve.execution.phase")
        .description("Time that a successful execution spent in each phase")
        .tags("device", device, "phase", phase)
        .serviceLevelObjectives(BUCKETS)
        .register(registry);
  }
}
