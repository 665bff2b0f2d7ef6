package io.clserve.server.settings;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.DeviceType;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * Everything under {@code clserve.limits}. Budgets of memory that are not set follow from the
 * machine's.
 */
public record Limits(
    @DefaultValue("16MB") DataSize sourceSize,
    @DefaultValue("64MB") DataSize jsonSize,
    @DefaultValue("8GB") DataSize bodySize,
    @Nullable DataSize pictureSize,
    @DefaultValue("1MB") DataSize stdoutSize,
    @DefaultValue("1024") int headers,
    @DefaultValue("16384") int steps,
    @DefaultValue("1024") int buffers,
    @DefaultValue("1024") int variants,
    @DefaultValue("10000") int runs,
    @DefaultValue("30s") Duration defaultTimeout,
    @DefaultValue("1h") Duration maxTimeout,
    @DefaultValue("2m") Duration buildTimeout,
    @DefaultValue("1024") int queueDepth,
    @DefaultValue("5m") Duration queueWait,
    @DefaultValue("30s") Duration memoryWait,
    @DefaultValue("64KB") DataSize minTransferRate,
    @DefaultValue("20s") Duration transferGrace,
    @Nullable DataSize stagingMemory,
    @Nullable DataSize textMemory,
    @Nullable DataSize hostCopyMemory,
    @Nullable DataSize jobMemory,
    @Nullable DataSize jobDisk,
    @Nullable DataSize residentSize,
    @Nullable Double tenantShare,
    @DefaultValue("1024") int residentBuffers,
    @DefaultValue("1h") Duration bufferIdle,
    @Nullable Integer contexts,
    @DefaultValue("20s") Duration contextExpiry,
    @DefaultValue("1024") int jobs,
    @DefaultValue("15m") Duration jobRetention,
    @DefaultValue("4096") int programs,
    @DefaultValue("1GB") DataSize programsSize,
    @DefaultValue("1024") int functions,
    @DefaultValue("256") int functionVersions,
    @Nullable DataSize functionMemory,
    @DefaultValue("2GB") DataSize cacheSize) {

  /** The machine's memory, or its container's limit. */
  public static final long MEMORY_BYTES =
      ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class)
          .getTotalMemorySize();

  public long stagingBytes() {
    return orElse(stagingMemory, MEMORY_BYTES / 2);
  }

  public long hostCopyBytes() {
    return orElse(hostCopyMemory, MEMORY_BYTES / 8);
  }

  public long functionBytes() {
    return orElse(functionMemory, MEMORY_BYTES / 16);
  }

  public long jobBytes() {
    return orElse(jobMemory, MEMORY_BYTES / 8);
  }

  /**
   * By default, room for all requests and results that fit in memory, and for as many earlier
   * results.
   */
  public long jobDiskBytes() {
    return orElse(jobDisk, stagingBytes() / 2 + 2 * jobBytes());
  }

  /**
   * The room for all resident buffers on a device. The rest is for workers' contexts and other
   * executions.
   */
  public long residentBytes(DeviceInfo device) {
    return orElse(
        residentSize,
        device.type() == DeviceType.CPU ? MEMORY_BYTES / 3 : device.memoryBytes() / 10 * 9);
  }

  /** The remote contexts on a device. Each one's worker takes about 530 MiB of a GPU. */
  public int contextsOn(DeviceInfo device) {
    return requireNonNullElse(
        contexts, device.runsOnHost() ? 16 : Math.clamp(device.memoryBytes() >> 31, 4, 16));
  }

  /** A source is copied about five times on its way to the compiler, all on the heap. */
  public long textBytes() {
    return orElse(textMemory, Runtime.getRuntime().maxMemory() / 10);
  }

  /** Pictures are decoded on the heap. */
  public long pictureBytes() {
    return Math.min(orElse(pictureSize, Runtime.getRuntime().maxMemory() / 4), 1 << 30);
  }

  private static long orElse(@Nullable DataSize size, long otherwise) {
    return size == null ? otherwise : size.toBytes();
  }
}
