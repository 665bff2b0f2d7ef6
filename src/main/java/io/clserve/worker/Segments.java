package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.linux.Mapping;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.protocol.Span;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The shared memory that this worker has mapped. For a GPU it is pinned. On a CPU, where kernels
 * run in this address space, it is shut except to the request that owns it.
 */
final class Segments {
  /**
   * Pinning takes longer than one plain copy, and NVIDIA sets aside as much device memory for it.
   */
  private static final long MAX_PINNED_BYTES = 5L << 28;

  /** Smaller segments are many, and their data is packed or copied as fast without. */
  private static final long MIN_PINNED_BYTES = 128 << 10;

  private record Attached(Mapping mapping, Runnable unpin) {}

  private final CommandQueue queue;
  private final boolean cpu;
  private final boolean pins;
  private final Map<Long, Attached> attached = new HashMap<>();
  private final Set<Mapping> opened = new HashSet<>();

  Segments(CommandQueue queue, DeviceInfo device) {
    this.queue = queue;
    this.cpu = device.type() == DeviceType.CPU;
    this.pins = !device.runsOnHost();
  }

  void attach(long segment, int descriptor, long bytes) {
    Mapping mapping = Mapping.shared(descriptor, bytes, true);
    if (cpu) {
      mapping.setAccessible(false);
    }
    attached.put(
        segment,
        new Attached(
            mapping,
            !pins || bytes < MIN_PINNED_BYTES || bytes > MAX_PINNED_BYTES
                ? () -> {}
                : pin(mapping)));
  }

  private Runnable pin(Mapping mapping) {
    try {
      return queue.pin(mapping.memory());
    } catch (ClException _) {
      // Too large for the driver, or the device is full. Transfers work all the same, only slower.
      return () -> {};
    }
  }

  void detach(long segment) {
    Attached removed = requireNonNull(attached.remove(segment));
    removed.unpin.run();
    removed.mapping.close();
  }

  /** The memory of a span, usable until {@link #shut}. */
  MemorySegment open(Span span) {
    Mapping mapping = requireNonNull(attached.get(span.segment())).mapping;
    if (cpu && opened.add(mapping)) {
      mapping.setAccessible(true);
    }
    return mapping.memory().asSlice(span.offset(), span.bytes());
  }

  void shut() {
    opened.forEach(mapping -> mapping.setAccessible(false));
    opened.clear();
  }
}
