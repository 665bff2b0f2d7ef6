package io.clserve.model;

import java.util.List;

/**
 * A kernel's signature, and its limits on one device.
 *
 * @param requiredWorkGroupSize three numbers, or none if the kernel requires no size
 * @param localMemoryBytes what the kernel declares itself, arguments aside
 */
public record KernelInfo(
    String name,
    List<Parameter> parameters,
    long workGroupSize,
    long preferredWorkGroupSizeMultiple,
    List<Long> requiredWorkGroupSize,
    long localMemoryBytes,
    long privateMemoryBytes) {
  public KernelInfo withParameters(List<Parameter> resolved) {
    return new KernelInfo(
        name,
        resolved,
        workGroupSize,
        preferredWorkGroupSizeMultiple,
        requiredWorkGroupSize,
        localMemoryBytes,
        privateMemoryBytes);
  }
}
