package io.clserve.operations;

import static java.util.Objects.requireNonNullElse;

import io.clserve.devices.Device;
import io.clserve.devices.Inventory;
import io.clserve.sensors.Readings;
import io.clserve.sensors.Sensors;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Live readings as gauges. A gauge exists only while its reading does, so none shows a false 0. */
@Component
final class ReadingGauges {
  private record Kind(String name, String unit, String help) {}

  private record Series(Kind kind, Tags tags) {}

  private record Shown(Gauge gauge, AtomicReference<Number> value) {}

  private static final Kind UTILIZATION =
      new Kind(
          "clserve.device.utilization",
          "ratio",
          "Part of the time in which any process kept the device busy, by its driver");
  private static final Kind MEMORY =
      new Kind("clserve.device.memory", "bytes", "The device's memory, over all processes");
  private static final Kind TEMPERATURE =
      new Kind("clserve.device.temperature", "celsius", "Temperature of the device's chip");
  private static final Kind POWER =
      new Kind("clserve.device.power", "watts", "Power that the device draws");

  private final MeterRegistry registry;
  private final List<Device> devices;
  private final Sensors sensors;
  private final Map<Series, Shown> shown = new HashMap<>();

  @Autowired
  ReadingGauges(MeterRegistry registry, Inventory inventory, Sensors sensors) {
    this(registry, inventory.devices(), sensors);
  }

  ReadingGauges(MeterRegistry registry, List<Device> devices, Sensors sensors) {
    this.registry = registry;
    this.devices = devices;
    this.sensors = sensors;
  }

  @Scheduled(fixedDelay = 1000)
  synchronized void refresh() {
    for (Device device : devices) {
      Readings now = sensors.of(device);
      Tags tags = Tags.of("device", device.id());
      show(UTILIZATION, tags, now.utilizationRatio());
      show(TEMPERATURE, tags, now.temperatureCelsius());
      show(POWER, tags, now.powerWatts());
      show(MEMORY, tags.and("state", "used"), now.memoryUsedBytes());
      show(MEMORY, tags.and("state", "free"), now.memoryFreeBytes());
      show(
          MEMORY,
          tags.and("state", "total"),
          requireNonNullElse(now.memoryTotalBytes(), device.info().memoryBytes()));
    }
  }

  private void show(Kind kind, Tags tags, @Nullable Number value) {
    var series = new Series(kind, tags);
    if (value != null) {
      shown.computeIfAbsent(series, _ -> register(series, value)).value.set(value);
    } else if (shown.containsKey(series)) {
      registry.remove(shown.remove(series).gauge);
    }
  }

  private Shown register(Series series, Number first) {
    var value = new AtomicReference<>(first);
    return new Shown(
        Gauge.builder(series.kind.name, value::get)
            .baseUnit(series.kind.unit)
            .description(series.kind.help)
            .tags(series.tags)
            .register(registry),
        value);
  }
}
