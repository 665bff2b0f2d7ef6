package io.clserve.worker;

import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.protocol.BatchCommand;
import io.clserve.shared.protocol.BatchCommand.NewImage;
import io.clserve.shared.protocol.BatchCommand.Pixels;
import io.clserve.shared.protocol.BatchCommand.Triple;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.ClStatus;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Event;
import io.clserve.worker.opencl.ImageType;
import io.clserve.worker.opencl.Memory;
import io.clserve.worker.opencl.RegionCommands;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Creates a remote context's buffers and images, as zeros and within its limit. */
final class ContextAllocator {
  /** On a CPU, each takes 17 GiB of addresses. Further buffers have no fences. */
  private static final int MAX_FENCED_BUFFERS = 2048;

  private final Context context;
  private final DeviceInfo device;
  private final CommandQueue queue;
  private final DeviceMemory memory;
  private int fenced;
  private long usedBytes;
  private long maxBytes;

  ContextAllocator(CommandQueue queue, DeviceMemory memory) {
    this.context = queue.context();
    this.device = context.devices().getFirst().info();
    this.queue = queue;
    this.memory = memory;
  }

  long usedBytes() {
    return usedBytes;
  }

  void limitTo(long bytes) {
    maxBytes = bytes;
  }

  ContextMemory buffer(long bytes) {
    if (bytes == 0 || bytes > device.maxAllocationBytes()) {
      throw ClStatus.INVALID_BUFFER_SIZE.because(
          "A buffer has 1 to %d bytes, not %d", device.maxAllocationBytes(), bytes);
    }
    requireRoom(bytes);
    if (fenced == MAX_FENCED_BUFFERS) {
      Memory plain = Memory.buffer(context, bytes);
      zero(plain::close, () -> queue.fill(plain, new byte[1], 0, bytes));
      return new ContextMemory(plain, bytes, null, null, counted(bytes, plain::close));
    }
    DeviceBuffer buffer = take(bytes);
    MemorySegment inPlace = buffer.inPlace();
    if (inPlace == null) {
      zero(buffer::close, () -> buffer.zero(queue));
    } else {
      inPlace.asSlice(0, bytes).fill((byte) 0);
    }
    fenced++;
    Runnable free =
        () -> {
          fenced--;
          memory.giveBack(buffer);
        };
    return new ContextMemory(buffer.memory(), bytes, null, inPlace, counted(bytes, free));
  }

  private DeviceBuffer take(long bytes) {
    try {
      return memory.take(bytes);
    } catch (Refusal full) {
      throw ClStatus.ALLOCATION_FAILURE.because(
          "The device has no room for %d bytes: %s", bytes, full.reply().message());
    }
  }

  /**
   * Creates an image.
   *
   * @param buffer null unless the image's pixels lie in one
   */
  ContextMemory image(NewImage order, @Nullable ContextMemory buffer) {
    ImageType type = ImageType.of(order.type());
    if ((type == ImageType.IMAGE1D_BUFFER) != (buffer != null)) {
      throw ClStatus.INVALID_IMAGE_DESCRIPTOR.because(
          "Only an image of type CL_MEM_OBJECT_IMAGE1D_BUFFER has a buffer, and it needs one");
    }
    if (!context.imageFormats(type.code(), order.flags()).contains(order.format())) {
      throw ClStatus.IMAGE_FORMAT_NOT_SUPPORTED.because(
          "The device has no such image of order %#x and channel type %#x",
          order.format().order(), order.format().type());
    }
    Triple size = order.size();
    // A pixel has a byte at least, and some drivers allocate before its size can be asked.
    if (size.volume() > device.maxAllocationBytes()) {
      throw ClStatus.INVALID_IMAGE_SIZE.because("An image of size %s is too large", size);
    }
    Memory image = Memory.image(context, order, buffer == null ? null : buffer.memory());
    long bytes = size.volume() * image.pixelBytes();
    try {
      if (buffer != null) {
        var _ = buffer.holding(0, bytes);
        return new ContextMemory(image, bytes, size, null, buffer.sharedWith(image));
      }
      requireRoom(bytes);
    } catch (ClException e) {
      image.close();
      throw e;
    }
    var all = new Pixels(BatchCommand.NONE, Triple.ZERO, size);
    zero(image::close, () -> new RegionCommands(queue).fill(image, all, new byte[16]));
    return new ContextMemory(image, bytes, size, null, counted(bytes, image::close));
  }

  private void requireRoom(long bytes) {
    if (bytes > maxBytes - usedBytes) {
      throw ClStatus.ALLOCATION_FAILURE.because(
          "The server has room for %d more bytes of your buffers and images"
              + " (clserve.limits.resident-size), not %d",
          Math.max(0, maxBytes - usedBytes), bytes);
    }
  }

  /** A lazy driver finds only now that it has no room. */
  private static void zero(Runnable onFailure, Supplier<Event> fill) {
    try (Event filled = fill.get()) {
      filled.await();
    } catch (ClException e) {
      onFailure.run();
      throw e;
    }
  }

  /** Counts the bytes until the result is run, which frees them. */
  private Runnable counted(long bytes, Runnable free) {
    usedBytes += bytes;
    return () -> {
      usedBytes -= bytes;
      free.run();
    };
  }
}
