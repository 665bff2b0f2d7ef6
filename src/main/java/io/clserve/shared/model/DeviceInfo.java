package io.clserve.shared.model;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A device as its driver describes it.
 *
 * @param unusableReason why no kernel can run on it, or null if they can
 * @param nonUniformGroups whether a launch's last work-group may be smaller than the others
 * @param properties by OpenCL's names, in lower case and without {@code CL_DEVICE_}; null where the
 *     device lacks one
 */
public record DeviceInfo(
    DeviceType type,
    @Nullable String uuid,
    @Nullable String pciAddress,
    List<String> extensions,
    @Nullable String unusableReason,
    boolean nonUniformGroups,
    Map<String, @Nullable Object> properties) {
  public String name() {
    return text("name");
  }

  public String version() {
    return text("version");
  }

  public long memoryBytes() {
    return number("global_mem_size");
  }

  public long maxAllocationBytes() {
    return number("max_mem_alloc_size");
  }

  public boolean isSimulator() {
    return name().startsWith("Oclgrind");
  }

  /** Whether its kernels run on the host's own cores. */
  public boolean runsOnHost() {
    return type == DeviceType.CPU || isSimulator();
  }

  public boolean isNvidia() {
    return number("vendor_id") == 0x10de;
  }

  public boolean isPocl() {
    return version().toLowerCase(Locale.ROOT).contains(" pocl");
  }

  public boolean isPoclBefore(int major) {
    return isPocl()
        && !new Version(major, 0).isMetBy(text("driver_version").replaceFirst("\\D.*", ""));
  }

  public String text(String property) {
    return properties.get(property) instanceof String text ? text : "";
  }

  public long number(String property) {
    return properties.get(property) instanceof Long number ? number : 0;
  }

  public long maxWorkItems(int dimension) {
    return properties.get("max_work_item_sizes") instanceof List<?> sizes
            && dimension < sizes.size()
            && sizes.get(dimension) instanceof Long size
        ? size
        : 1;
  }
}
