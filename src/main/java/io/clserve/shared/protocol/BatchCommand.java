package io.clserve.shared.protocol;

import io.clserve.shared.model.Sampling;
import io.clserve.shared.model.WorkSize;
import java.util.List;

/**
 * One command of a remote context. No number in it is negative. Its handles and ranges are as the
 * client sent them, and the worker checks them.
 */
public sealed interface BatchCommand {
  /** The handle of no object. */
  long NONE = 0;

  record NewBuffer(long id, long bytes) implements BatchCommand {}

  record NewSubBuffer(long id, long buffer, long offset, long bytes) implements BatchCommand {}

  /**
   * Creates an image.
   *
   * @param size the region of all of it
   * @param buffer the one that holds its pixels, or {@link #NONE}
   */
  record NewImage(long id, int flags, int type, ChannelFormat format, Triple size, long buffer)
      implements BatchCommand {}

  record NewSampler(long id, Sampling sampling) implements BatchCommand {}

  record NewKernel(long id, long program, String name) implements BatchCommand {}

  record Release(long id) implements BatchCommand {}

  /** Moves the batch's next bytes of input to the device, or fetches its next bytes of output. */
  record Transfer(boolean writes, long bytes, Place place) implements BatchCommand {}

  record Copy(Range from, Range to, long bytes) implements BatchCommand {}

  record CopyRect(Rect from, Rect to) implements BatchCommand {}

  record CopyImage(Pixels from, Pixels to) implements BatchCommand {}

  record CopyPixels(boolean toImage, Pixels image, Range buffer) implements BatchCommand {}

  record Fill(Range range, long bytes, Bytes pattern) implements BatchCommand {}

  record FillImage(Pixels pixels, Bytes color) implements BatchCommand {}

  record Launch(long kernel, WorkSize size, List<Setting> changed) implements BatchCommand {}

  record Marker() implements BatchCommand {}

  /** A {@code cl_image_format}. */
  record ChannelFormat(int order, int type) {}

  /** An origin or a region. */
  record Triple(long x, long y, long z) {
    public static final Triple ZERO = new Triple(0, 0, 0);

    /** The product, or the largest long if that is less. */
    public long volume() {
      return (long) ((double) x * y * z);
    }

    @Override
    public String toString() {
      return List.of(x, y, z).toString();
    }
  }

  /** A part of a buffer or image. */
  sealed interface Place {}

  record Range(long buffer, long offset) implements Place {}

  record Rect(long buffer, long offset, long rowPitch, long slicePitch, Triple region)
      implements Place {}

  record Pixels(long image, Triple origin, Triple region) implements Place {}

  /** The new value of a kernel's argument. */
  sealed interface Setting {
    long index();
  }

  record SetMemory(long index, long memory) implements Setting {}

  record SetSampler(long index, long sampler) implements Setting {}

  record SetLocal(long index, long bytes) implements Setting {}

  record SetValue(long index, Bytes value) implements Setting {}
}
