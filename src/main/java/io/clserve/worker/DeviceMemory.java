package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.linux.SystemCallException;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.protocol.Reply;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Event;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * A worker's buffers: resident ones by handle, and spare ones kept for the next run. A spare is
 * reused only at its exact size and is then overwritten whole, so it never shows old contents.
 */
final class DeviceMemory {
  private static final int MAX_SPARES = 64;
  private static final long MAX_SPARE_BYTES = 4L << 30;
  private static final int KEEP_MILLIS = 3000;
  private static final int KEEP_MILLIS_PER_MIB = 4;

  private final Context context;
  private final CommandQueue queue;
  private final DeviceInfo device;
  private final Map<Long, DeviceBuffer> resident = new HashMap<>();
  private final Deque<DeviceBuffer> spares = new ArrayDeque<>();
  private long spareBytes;
  private boolean worksInPlace;

  DeviceMemory(Context context, CommandQueue queue, DeviceInfo device) {
    this.context = context;
    this.queue = queue;
    this.device = device;
  }

  /** A buffer whose contents the caller must overwrite. */
  DeviceBuffer take(long bytes) {
    for (DeviceBuffer spare : spares) {
      if (spare.bytes() == bytes) {
        spares.remove(spare);
        spareBytes -= bytes;
        return spare;
      }
    }
    trim(device.memoryBytes() / 16);
    try {
      return allocate(bytes);
    } catch (Refusal _) {
      releaseSpare();
      return allocate(bytes);
    }
  }

  private DeviceBuffer allocate(long bytes) {
    DeviceBuffer buffer = null;
    try {
      buffer = new DeviceBuffer(context, device, bytes);
      buffer.arm(queue);
      worksInPlace |= buffer.inPlace() != null;
      return buffer;
    } catch (ClException | SystemCallException e) {
      if (buffer != null) {
        buffer.close();
      }
      if (e instanceof ClException failure && !failure.isDeviceFull(device)) {
        throw e;
      }
      throw new Refusal(Reply.Fault.DEVICE_FULL, e.getMessage(), -1);
    }
  }

  /** Whether the driver has been seen to work in the host memory that it was given. */
  boolean worksInPlace() {
    return worksInPlace;
  }

  void giveBack(DeviceBuffer buffer) {
    spares.addFirst(buffer);
    spareBytes += buffer.bytes();
    // New host memory faults on each page, so there the last run's buffers stay until others are
    // wanted.
    trim(device.runsOnHost() ? MAX_SPARE_BYTES : device.memoryBytes() / 16);
  }

  private void trim(long bytes) {
    while (spares.size() > MAX_SPARES || spareBytes > Math.min(MAX_SPARE_BYTES, bytes)) {
      releaseOldest();
    }
  }

  /**
   * How long an idle worker keeps its spares. Large calls come further apart, and host memory is
   * slow to get again.
   */
  int keepSpareMillis() {
    return KEEP_MILLIS + (device.runsOnHost() ? (int) (spareBytes >> 20) * KEEP_MILLIS_PER_MIB : 0);
  }

  void releaseSpare() {
    while (!spares.isEmpty()) {
      releaseOldest();
    }
  }

  private void releaseOldest() {
    try (DeviceBuffer oldest = spares.removeLast()) {
      spareBytes -= oldest.bytes();
    }
  }

  void allocateResident(long handle, long bytes) {
    DeviceBuffer buffer = take(bytes);
    resident.put(handle, buffer);
    if (bytes > 0) {
      try (Event zeroed = buffer.zero(queue)) {
        zeroed.await();
      }
    }
  }

  DeviceBuffer resident(long handle) {
    return requireNonNull(resident.get(handle));
  }

  void freeResident(long handle) {
    requireNonNull(resident.remove(handle)).close();
  }
}
