package io.clserve.server.sensors;

import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.DeviceInfo;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/** The latest readings of every device that has any. */
@Component
public final class Sensors implements AutoCloseable {
  private static final long AMD = 0x1002;

  private final Map<String, Poller> pollers = new HashMap<>();

  @Autowired
  Sensors(Inventory inventory, Settings settings) {
    this(inventory.devices(), settings.readingsInterval(), NvmlSensor.LIBRARY, Path.of("/sys"));
  }

  /** An interval of zero turns the readings off. */
  public Sensors(List<Device> devices, Duration interval, String nvmlLibrary, Path sysfs) {
    for (Device device : devices) {
      Sensor sensor = interval.isPositive() ? sensorOf(device.info(), nvmlLibrary, sysfs) : null;
      if (sensor != null) {
        pollers.put(device.id(), new Poller(device.id(), sensor, interval));
      }
    }
  }

  private static @Nullable Sensor sensorOf(DeviceInfo info, String nvmlLibrary, Path sysfs) {
    if (info.isNvidia() && info.uuid() != null) {
      return new NvmlSensor(nvmlLibrary, info.uuid());
    }
    if (info.number("vendor_id") == AMD && info.pciAddress() != null) {
      return new AmdgpuSensor(sysfs, info.pciAddress());
    }
    return null;
  }

  /** Never waits. */
  public Readings of(Device device) {
    Poller poller = pollers.get(device.id());
    return poller == null ? Readings.NONE : poller.latest();
  }

  @Override
  public void close() {
    pollers.values().forEach(Poller::close);
  }
}
