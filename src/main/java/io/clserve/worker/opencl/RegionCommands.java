package io.clserve.worker.opencl;

import io.clserve.shared.protocol.BatchCommand.Pixels;
import io.clserve.shared.protocol.BatchCommand.Rect;
import io.clserve.shared.protocol.BatchCommand.Triple;
import java.lang.foreign.MemorySegment;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_mem;

/**
 * A queue's commands on rectangles of buffers and on parts of images. Transfers block, and their
 * host memory is tightly packed. No bounds are checked.
 */
public final class RegionCommands {
  private final cl_command_queue queue;

  public RegionCommands(CommandQueue queue) {
    this.queue = queue.handle();
  }

  public Event transfer(boolean writes, Memory buffer, Rect rect, MemorySegment host) {
    long[] at = origin(rect);
    long[] zero = new long[3];
    long[] region = array(rect.region());
    long row = rect.rowPitch();
    long slice = rect.slicePitch();
    cl_mem mem = buffer.handle();
    Pointer data = Memory.pointerTo(host);
    return writes
        ? CommandQueue.timed(
            "clEnqueueWriteBufferRect",
            event ->
                CL.clEnqueueWriteBufferRect(
                    queue, mem, true, at, zero, region, row, slice, 0, 0, data, 0, null, event))
        : CommandQueue.timed(
            "clEnqueueReadBufferRect",
            event ->
                CL.clEnqueueReadBufferRect(
                    queue, mem, true, at, zero, region, row, slice, 0, 0, data, 0, null, event));
  }

  public Event transfer(boolean writes, Memory image, Pixels pixels, MemorySegment host) {

    long[] at = array(pixels.origin());
    long[] region = array(pixels.region());
    Pointer data = Memory.pointerTo(host);
    return writes
        ? CommandQueue.timed(
            "clEnqueueWriteImage",
            event ->
                CL.clEnqueueWriteImage(
                    queue, image.handle(), true, at, region, 0, 0, data, 0, null, event))
        : CommandQueue.timed(
            "clEnqueueReadImage",
            event ->
                CL.clEnqueueReadImage(
                    queue, image.handle(), true, at, region, 0, 0, data, 0, null, event));
  }

  public Event copy(Memory source, Rect from, Memory target, Rect to) {
    return CommandQueue.timed(
        "clEnqueueCopyBufferRect",
        event ->
            CL.clEnqueueCopyBufferRect(
                queue,
                source.handle(),
                target.handle(),
                origin(from),
                origin(to),
                array(from.region()),
                from.rowPitch(),
                from.slicePitch(),
                to.rowPitch(),
                to.slicePitch(),
                0,
                null,
                event));
  }

  public Event copy(Memory source, Pixels from, Memory target, Pixels to) {
    long[] at = array(from.origin());
    long[] into = array(to.origin());
    long[] region = array(from.region());
    return CommandQueue.timed(
        "clEnqueueCopyImage",
        event ->
            CL.clEnqueueCopyImage(
                queue, source.handle(), target.handle(), at, into, region, 0, null, event));
  }

  public Event copy(boolean toImage, Memory image, Pixels pixels, Memory buffer, long offset) {
    long[] at = array(pixels.origin());
    long[] region = array(pixels.region());
    return toImage
        ? CommandQueue.timed(
            "clEnqueueCopyBufferToImage",
            event ->
                CL.clEnqueueCopyBufferToImage(
                    queue, buffer.handle(), image.handle(), offset, at, region, 0, null, event))
        : CommandQueue.timed(
            "clEnqueueCopyImageToBuffer",
            event ->
                CL.clEnqueueCopyImageToBuffer(
                    queue, image.handle(), buffer.handle(), at, region, offset, 0, null, event));
  }

  /** The color is four numbers of 32 bits. */
  public Event fill(Memory image, Pixels pixels, byte[] color) {
    long[] at = array(pixels.origin());
    long[] region = array(pixels.region());
    return CommandQueue.timed(
        "clEnqueueFillImage",
        event ->
            CL.clEnqueueFillImage(
                queue, image.handle(), Pointer.to(color), at, region, 0, null, event));
  }

  private static long[] origin(Rect rect) {
    long inSlice = rect.offset() % rect.slicePitch();
    return new long[] {
      inSlice % rect.rowPitch(), inSlice / rect.rowPitch(), rect.offset() / rect.slicePitch()
    };
  }

  private static long[] array(Triple triple) {
    return new long[] {triple.x(), triple.y(), triple.z()};
  }
}
