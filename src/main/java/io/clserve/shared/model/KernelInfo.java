package io.clserve.shared.model;

import java.util.List;

/**
 * A kernel's signature, and its limits on one device.
 *
 * @param symbol the driver's name for it
 * @param requiredWorkGroupSize three numbers, or none if the kernel requires no size
 * @param localMemoryBytes what the kernel declares itself, arguments aside
 */
public record KernelInfo(
    String name,
    String symbol,
    List<Parameter> parameters,
    long workGroupSize,
    long preferredWorkGroupSizeMultiple,
    List<Long> requiredWorkGroupSize,
    long localMemoryBytes,
    long privateMemoryBytes) {
  public KernelInfo with(String usersName, List<Parameter> resolved) {
    return new KernelInfo(
        usersName,
        symbol,
        resolved,
        workGroupSize,
        preferredWorkGroupSizeMultiple,
        requiredWorkGroupSize,
        localMemoryBytes,
        privateMemoryBytes);
  }

  public boolean usesLocalMemory() {
    return localMemoryBytes > 0
        || parameters.stream().anyMatch(each -> each.space() == Parameter.Space.LOCAL);
  }
}
