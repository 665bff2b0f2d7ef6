package io.clserve.server.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.server.devices.Device;
import io.clserve.server.devices.Platform;
import io.clserve.server.sensors.Sensors;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.PlatformInfo;
import io.clserve.testing.Tool;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From a driver's interface to a scrape: amdgpu as a folder, and NVML as a stand-in library. */
class ReadingsTest {
  private static final String TOTAL_BY_OPENCL = "memory_bytes total";
  private static final Pattern SAMPLE =
      Pattern.compile(
          "(?m)^clserve_device_(\\w+)\\{device=\"([^\"]+)\"(?:,state=\"(\\w+)\")?} (\\S+)$");

  @TempDir Path folder;

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private Sensors sensors;
  private ReadingGauges gauges;

  @AfterEach
  void stop() {
    sensors.close();
  }

  @Test
  void readsEachAmdGpuFromTheFolderOfItsAddress() throws Exception {
    write("0000:03:00.0", "gpu_busy_percent", "42");
    write("0000:03:00.0", "mem_info_vram_total", "17163091968");
    write("0000:03:00.0", "mem_info_vram_used", "5000000000");
    write("0000:03:00.0", "hwmon/hwmon3/temp1_input", "61500");
    write("0000:03:00.0", "hwmon/hwmon3/temp2_input", "80000");
    write("0000:03:00.0", "hwmon/hwmon3/power1_average", "203000000");
    write("0000:c1:00.0", "gpu_busy_percent", "");
    write("0000:c1:00.0", "hwmon/hwmon7/temp2_input", "45000");
    write("0000:c1:00.0", "hwmon/hwmon7/power1_input", "9500000");

    watch(amd("gpu-0", "0000:c1:00.0"), amd("gpu-1", "0000:03:00.0"), amd("gpu-2", "0000:99:00.0"));

    awaitScrape(
        "gpu-1",
        Map.of(
            "utilization_ratio", 0.42,
            "memory_bytes total", 17163091968.0,
            "memory_bytes used", 5e9,
            "memory_bytes free", 12163091968.0,
            "temperature_celsius", 61.5,
            "power_watts", 203.0));
    awaitScrape(
        "gpu-0", Map.of("temperature_celsius", 45.0, "power_watts", 9.5, TOTAL_BY_OPENCL, 1e9));
    awaitScrape("gpu-2", Map.of(TOTAL_BY_OPENCL, 1e9));
  }

  @Test
  void aHungDeviceLosesItsReadingsAndHoldsUpNoOther() throws Exception {
    Path busy = write("0000:03:00.0", "gpu_busy_percent", "42");
    write("0000:04:00.0", "gpu_busy_percent", "7");
    watch(amd("gpu-0", "0000:03:00.0"), amd("gpu-1", "0000:04:00.0"));
    awaitScrape("gpu-0", Map.of("utilization_ratio", 0.42, TOTAL_BY_OPENCL, 1e9));

    // Opening a pipe blocks until it has a writer.
    Path pipe = folder.resolve("pipe");
    Tool.run("", "mkfifo", pipe.toString());
    Files.move(
        Files.createSymbolicLink(folder.resolve("link"), pipe),
        busy,
        StandardCopyOption.ATOMIC_MOVE);
    awaitScrape("gpu-0", Map.of(TOTAL_BY_OPENCL, 1e9));
    write("0000:04:00.0", "gpu_busy_percent", "8");
    awaitScrape("gpu-1", Map.of("utilization_ratio", 0.08, TOTAL_BY_OPENCL, 1e9));

    Files.delete(busy);
    Files.writeString(busy, "50\n");
    new RandomAccessFile(pipe.toFile(), "rw").close();
    awaitScrape("gpu-0", Map.of("utilization_ratio", 0.5, TOTAL_BY_OPENCL, 1e9));
  }

  @Test
  void readsEachNvidiaGpuByItsUuid() throws Exception {
    Tool.run("", "cc", "-shared", "-fPIC", "-o", library(), "src/test/resources/fake-nvml.c");

    watch(nvidia("gpu-0", "bbbb"), nvidia("gpu-1", "aaaa"), nvidia("gpu-2", "cccc"));

    awaitScrape(
        "gpu-1",
        Map.of(
            "utilization_ratio", 0.97,
            "memory_bytes total", 80e9,
            "memory_bytes used", 9e9,
            "memory_bytes free", 70e9,
            "temperature_celsius", 64.0,
            "power_watts", 312.5));
    awaitScrape(
        "gpu-0",
        Map.of(
            "utilization_ratio", 0.0,
            "memory_bytes total", 16e9,
            "memory_bytes used", 6e9,
            "memory_bytes free", 10e9,
            "temperature_celsius", 30.0));
    awaitScrape("gpu-2", Map.of(TOTAL_BY_OPENCL, 1e9));
    assertThat(Tool.run(registry.scrape(), "promtool", "check", "metrics")).isEmpty();
  }

  private String library() {
    return folder.resolve("nvml.so").toString();
  }

  private Path write(String address, String name, String value) throws IOException {
    Path file = folder.resolve("bus/pci/devices").resolve(address).resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, value + "\n");
  }

  private void watch(Device... devices) {
    sensors = new Sensors(List.of(devices), Duration.ofMillis(50), library(), folder);
    gauges = new ReadingGauges(registry, List.of(devices), sensors);
  }

  private void awaitScrape(String device, Map<String, Double> expected) {
    await().untilAsserted(() -> assertThat(scrape(device)).isEqualTo(expected));
  }

  private Map<String, Double> scrape(String device) {
    gauges.refresh();
    return SAMPLE
        .matcher(registry.scrape())
        .results()
        .filter(sample -> sample.group(2).equals(device))
        .collect(
            Collectors.toMap(
                sample -> sample.group(1) + (sample.group(3) == null ? "" : " " + sample.group(3)),
                sample -> Double.valueOf(sample.group(4))));
  }

  private static Device amd(String id, String pciAddress) {
    return gpu(id, 0x1002, null, pciAddress);
  }

  private static Device nvidia(String id, String uuid) {
    return gpu(id, 0x10de, uuid, null);
  }

  private static Device gpu(String id, long vendor, String uuid, String pciAddress) {
    Map<String, Object> properties = Map.of("vendor_id", vendor, "global_mem_size", 1_000_000_000L);
    var info = new DeviceInfo(DeviceType.GPU, uuid, pciAddress, List.of(), null, false, properties);
    var platform = new PlatformInfo("", "", "", "", List.of(), null, List.of(info));
    return new Device(id, new Platform(0, platform), info, null);
  }
}
