package io.clserve.server.sensors;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads an AMD GPU from the files that Linux's amdgpu driver keeps in its PCI device's folder. */
final class AmdgpuSensor implements Sensor {
  private final Path folder;

  AmdgpuSensor(Path sysfs, String pciAddress) {
    this.folder = sysfs.resolve("bus/pci/devices").resolve(pciAddress);
  }

  @Override
  public Readings read() throws IOException {
    if (!Files.isDirectory(folder)) {
      throw new IOException(folder + " is missing");
    }
    Long total = number(folder.resolve("mem_info_vram_total"));
    Long used = number(folder.resolve("mem_info_vram_used"));
    return new Readings(
        Readings.scaled(number(folder.resolve("gpu_busy_percent")), 100),
        total,
        used,
        total == null || used == null ? null : total - used,
        // Some chips have no edge sensor, and so begin with the junction's.
        Readings.scaled(hwmon("temp1_input", "temp2_input"), 1e3),
        Readings.scaled(hwmon("power1_average", "power1_input"), 1e6));
  }

  /** The first of these files that can be read. The monitor's number differs between boots. */
  private @Nullable Long hwmon(String... names) {
    try (Stream<Path> monitors = Files.list(folder.resolve("hwmon"))) {
      return monitors
          .flatMap(monitor -> Arrays.stream(names).map(monitor::resolve))
          .flatMap(file -> Stream.ofNullable(number(file)))
          .findFirst()
          .orElse(null);
    } catch (IOException _) {
      return null;
    }
  }

  /** A file can exist and still refuse a read, as while the GPU is suspended or being reset. */
  private static @Nullable Long number(Path file) {
    try {
      return Long.valueOf(Files.readString(file).strip());
    } catch (IOException | NumberFormatException _) {
      return null;
    }
  }
}
