package io.clserve.opencl;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.clserve.model.ImageFormat;
import io.clserve.model.WorkSize;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_event;

/** An in-order queue. Host memory given to it must stay valid until it has finished. */
public final class CommandQueue extends Handle<cl_command_queue> {
  private static final long[] ORIGIN = new long[3];

  private final Context context;

  public CommandQueue(Context context, Device device) {
    this(context, device, CL.CL_QUEUE_PROFILING_ENABLE);
  }

  /** A queue whose events have no times. */
  public static CommandQueue withoutProfiling(Context context, Device device) {
    return new CommandQueue(context, device, 0);
  }

  @SuppressWarnings("deprecation") // Its successor needs OpenCL 2.0.
  private CommandQueue(Context context, Device device, long properties) {
    super(
        ClException.create(
            "clCreateCommandQueue",
            status -> CL.clCreateCommandQueue(context.handle(), device.id(), properties, status)),
        "clReleaseCommandQueue",
        CL::clReleaseCommandQueue);
    this.context = context;
  }

  public Context context() {
    return context;
  }

  public Event write(Memory buffer, long offset, MemorySegment from) {
    return Direct.transfer(
        "clEnqueueWriteBuffer",
        Direct.WRITE_BUFFER,
        handle().getNativePointer(),
        buffer.handle().getNativePointer(),
        offset,
        from);
  }

  public Event read(Memory buffer, long offset, MemorySegment to) {
    return Direct.transfer(
        "clEnqueueReadBuffer",
        Direct.READ_BUFFER,
        handle().getNativePointer(),
        buffer.handle().getNativePointer(),
        offset,
        to);
  }

  /** Reads once a command of any queue has ended. */
  public void readAfter(Event before, Memory buffer, long offset, MemorySegment to) {
    Direct.readAfter(
        before.handle(),
        handle().getNativePointer(),
        buffer.handle().getNativePointer(),
        offset,
        to);
  }

  public Event writeImage(Memory image, ImageFormat format, MemorySegment from) {
    return timed(
        "clEnqueueWriteImage",
        event ->
            CL.clEnqueueWriteImage(
                handle(),
                image.handle(),
                true,
                ORIGIN,
                region(format),
                0,
                0,
                Memory.pointerTo(from),
                0,
                null,
                event));
  }

  public Event readImage(Memory image, ImageFormat format, MemorySegment to) {
    return timed(
        "clEnqueueReadImage",
        event ->
            CL.clEnqueueReadImage(
                handle(),
                image.handle(),
                true,
                ORIGIN,
                region(format),
                0,
                0,
                Memory.pointerTo(to),
                0,
                null,
                event));
  }

  public Event fill(Memory buffer, byte[] pattern, long offset, long bytes) {
    return timed(
        "clEnqueueFillBuffer",
        event ->
            CL.clEnqueueFillBuffer(
                handle(),
                buffer.handle(),
                Pointer.to(pattern),
                pattern.length,
                offset,
                bytes,
                0,
                null,
                event));
  }

  public Event launchTimed(Kernel kernel, Range range) {
    enqueue(kernel, range, 0, range.event.address());
    return new Event(range.event.get(JAVA_LONG, 0));
  }

  /** A timed launch that starts once a command of any queue has ended. */
  public Event launchAfter(Event before, Kernel kernel, Range range) {
    range.event.setAtIndex(JAVA_LONG, 1, before.handle());
    enqueue(kernel, range, range.event.address() + Long.BYTES, range.event.address());
    return new Event(range.event.get(JAVA_LONG, 0));
  }

  public void launch(Kernel kernel, Range range) {
    enqueue(kernel, range, 0, 0);
  }

  private void enqueue(Kernel kernel, Range range, long before, long event) {
    Direct.launch(
        handle().getNativePointer(),
        kernel.handle().getNativePointer(),
        range.dimensions,
        range.offset.address(),
        range.global.address(),
        range.local.address(),
        before,
        event);
  }

  public void flush() {
    Direct.flush(handle().getNativePointer());
  }

  public void finish() {
    Direct.finish(handle().getNativePointer());
  }

  /** Pins host memory, so that transfers from and to it run by DMA, until the result is run. */
  public Runnable pin(MemorySegment host) {
    Memory buffer = Memory.over(context, host);
    try {
      // The driver pins the whole buffer when any part of it is mapped.
      ByteBuffer mapped =
          ClException.create(
              "clEnqueueMapBuffer",
              status ->
                  CL.clEnqueueMapBuffer(
                      handle(),
                      buffer.handle(),
                      true,
                      CL.CL_MAP_READ,
                      0,
                      Math.min(host.byteSize(), 4096),
                      0,
                      null,
                      null,
                      status));
      return () -> {
        ClException.check(
            "clEnqueueUnmapMemObject",
            CL.clEnqueueUnmapMemObject(handle(), buffer.handle(), mapped, 0, null, null));
        finish();
        buffer.close();
      };
    } catch (ClException e) {
      buffer.close();
      throw e;
    }
  }

  private static Event timed(String function, ToIntFunction<cl_event> enqueue) {
    var event = new cl_event();
    ClException.check(function, enqueue.applyAsInt(event));
    return new Event(event.getNativePointer());
  }

  private static long[] region(ImageFormat format) {
    long[] region = {1, 1, 1};
    List<Long> innermostFirst = format.extent().reversed();
    for (int axis = 0; axis < innermostFirst.size(); axis++) {
      region[axis] = innermostFirst.get(axis);
    }
    return region;
  }

  /**
   * A work size in the form that the driver takes, for launching many times while the arena is
   * open.
   */
  public static final class Range {
    private final int dimensions;
    private final MemorySegment global;
    private final MemorySegment local;
    private final MemorySegment offset;
    private final MemorySegment event;

    public Range(WorkSize size, Arena arena) {
      dimensions = size.global().size();
      global = array(size.global(), arena);
      local = array(size.local(), arena);
      offset = array(size.offset(), arena);
      // The launch's own, and the one that it waits for.
      event = arena.allocate(JAVA_LONG, 2);
    }

    private static MemorySegment array(List<Long> sizes, Arena arena) {
      var array = new long[sizes.size()];
      Arrays.setAll(array, sizes::get);
      return array.length == 0 ? MemorySegment.NULL : arena.allocateFrom(JAVA_LONG, array);
    }
  }
}
