package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.protocol.BatchCommand.Pixels;
import io.clserve.shared.protocol.BatchCommand.Rect;
import io.clserve.shared.protocol.BatchCommand.Triple;
import io.clserve.worker.opencl.ClStatus;
import io.clserve.worker.opencl.Memory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A buffer or image of a remote context, and its bounds. The driver's own checks would not do,
 * since it is told of a buffer with a guard zone.
 */
final class ContextMemory implements ContextObjects.Held {
  private final Memory memory;
  private final long bytes;
  private final @Nullable Triple imageSize;
  private final @Nullable MemorySegment inPlace;
  private final Runnable free;

  /** Its handle, and the sub-buffers and images that lie in it. */
  private int holders = 1;

  /**
   * @param imageSize null for a buffer
   * @param inPlace as {@link DeviceBuffer#inPlace}
   */
  ContextMemory(
      Memory memory,
      long bytes,
      @Nullable Triple imageSize,
      @Nullable MemorySegment inPlace,
      Runnable free) {
    this.memory = memory;
    this.bytes = bytes;
    this.imageSize = imageSize;
    this.inPlace = inPlace;
    this.free = free;
  }

  Memory memory() {
    return memory;
  }

  boolean isImage() {
    return imageSize != null;
  }

  @Nullable MemorySegment inPlace(long offset, long count) {
    return inPlace == null ? null : inPlace.asSlice(offset, count);
  }

  ContextMemory subBuffer(long offset, long count) {
    Memory part = holding(offset, count).part(offset, count);
    return new ContextMemory(part, count, null, inPlace(offset, count), sharedWith(part));
  }

  /** Keeps this buffer for an object that lies in it. The result frees that object. */
  Runnable sharedWith(Memory inner) {
    holders++;
    return () -> {
      inner.close();
      release();
    };
  }

  /** Its memory, if it has this range. */
  Memory holding(long offset, long count) {
    if (!fits(offset, count, bytes)) {
      throw ClStatus.INVALID_VALUE.because(
          "A buffer of %d bytes has no range of %d bytes at %d", bytes, count, offset);
    }
    return memory;
  }

  Memory holding(Rect rect) {
    Triple region = rect.region();
    // Doubles cannot overflow, and are exact for all that could fit.
    double slice = (double) rect.rowPitch() * region.y();
    if (region.volume() == 0 || rect.rowPitch() < region.x() || rect.slicePitch() < slice) {
      throw ClStatus.INVALID_VALUE.because(
          "The pitches %d and %d do not suit the region %s",
          rect.rowPitch(), rect.slicePitch(), region);
    }
    double spanned =
        (region.z() - 1.0) * rect.slicePitch() + (region.y() - 1.0) * rect.rowPitch() + region.x();
    return holding(rect.offset(), (long) spanned);
  }

  Memory holding(Pixels pixels) {
    Triple size = requireNonNull(imageSize);
    Triple origin = pixels.origin();
    Triple region = pixels.region();
    if (!fits(origin.x(), region.x(), size.x())
        || !fits(origin.y(), region.y(), size.y())
        || !fits(origin.z(), region.z(), size.z())) {
      throw ClStatus.INVALID_VALUE.because(
          "An image of size %s has no region %s at %s", size, region, origin);
    }
    return memory;
  }

  /** The size of a region that it holds. */
  long bytesOf(Pixels pixels) {
    return pixels.region().volume() * (bytes / requireNonNull(imageSize).volume());
  }

  private static boolean fits(long start, long count, long size) {
    return count > 0 && count <= size - start;
  }

  @Override
  public void release() {
    if (--holders == 0) {
      free.run();
    }
  }
}
