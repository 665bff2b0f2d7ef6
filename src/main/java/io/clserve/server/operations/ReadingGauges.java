package io.clserve.server.operations;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.sensors.Readings;
import io.clserve.server.sensors.Sensors;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Live readings as gauges. A gauge exists only while its reading does, so none shows a false 0. */
@Component
final class ReadingGauges {
  private record Kind(String name, String unit, String help) {}

  private record Series(Kind kind, Tags tags) {}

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
  private final Map<Series, Number> latest = new ConcurrentHashMap<>();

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
    if (value != null && latest.put(series, value) == null) {
      Gauge.builder(kind.name, () -> latest.get(series))
          .baseUnit(kind.unit)
          .description(kind.help)
          .tags(tags)
          .register(registry);
    } else if (value == null && latest.remove(series) != null) {
      registry.find(kind.name).tags(tags).gauges().forEach(registry::remove);
    }
  }
}
