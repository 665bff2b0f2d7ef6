package io.clserve.worker.opencl;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.model.WorkSize;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_event;
import org.jspecify.annotations.Nullable;

/** An in-order queue. Host memory given to it must stay valid until it has finished. */
public final class CommandQueue extends Handle<cl_command_queue> {
  private static final long[] ORIGIN = new long[3];

  private final Context context;
  private final boolean finishNeedsMarker;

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
    // Its clFinish waits only for commands that have not been flushed yet.
    finishNeedsMarker = device.platform().name().equals("rusticl");
  }

  public Context context() {
    return context;
  }

  public Event write(Memory buffer, long offset, MemorySegment from) {
    return requireNonNull(write(buffer, offset, from, true));
  }

  /** An event costs the driver time, so it gives one only if that is wanted. */
  public @Nullable Event write(Memory buffer, long offset, MemorySegment from, boolean wantsEvent) {
    return Direct.transfer(
        Direct.Transfer.WRITE,
        handle().getNativePointer(),
        buffer.handle().getNativePointer(),
        offset,
        from,
        0,
        wantsEvent);
  }

  public Event read(Memory buffer, long offset, MemorySegment to) {
    return requireNonNull(read(buffer, offset, to, null, true));
  }

  /** Reads once a command of any queue has ended, if one is given. */
  public @Nullable Event read(
      Memory buffer, long offset, MemorySegment to, @Nullable Event before, boolean wantsEvent) {
    return Direct.transfer(
        Direct.Transfer.READ,
        handle().getNativePointer(),
        buffer.handle().getNativePointer(),
        offset,
        to,
        before == null ? 0 : before.handle(),
        wantsEvent);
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

  public Event copy(Memory from, long fromOffset, Memory to, long toOffset, long bytes) {
    return timed(
        "clEnqueueCopyBuffer",
        event ->
            CL.clEnqueueCopyBuffer(
                handle(), from.handle(), to.handle(), fromOffset, toOffset, bytes, 0, null, event));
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
        range.offset,
        range.global,
        range.local,
        before,
        event);
  }

  /** An event that ends when all commands before it have. */
  public Event marker() {
    return timed(
        "clEnqueueMarkerWithWaitList",
        event -> CL.clEnqueueMarkerWithWaitList(handle(), 0, null, event));
  }

  public void flush() {
    Direct.flush(handle().getNativePointer());
  }

  public void finish() {
    if (finishNeedsMarker) {
      ClException.check(
          "clEnqueueMarkerWithWaitList", CL.clEnqueueMarkerWithWaitList(handle(), 0, null, null));
    }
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

  static Event timed(String function, ToIntFunction<cl_event> enqueue) {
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
    private static final int MAX_DIMENSIONS = 3;

    private final MemorySegment sizes;
    private final MemorySegment event;
    private int dimensions;
    private long global;
    private long local;
    private long offset;

    /** One that must be {@link #set} before a launch. */
    public Range(Arena arena) {
      sizes = arena.allocate(JAVA_LONG, 3L * MAX_DIMENSIONS);
      // The launch's own, and the one that it waits for.
      event = arena.allocate(JAVA_LONG, 2);
    }

    public Range(WorkSize size, Arena arena) {
      this(arena);
      set(size);
    }

    /** The driver copies the sizes at a launch, so they may change while that is pending. */
    public void set(WorkSize size) {
      dimensions = size.global().size();
      global = store(size.global(), 0);
      local = store(size.local(), MAX_DIMENSIONS);
      offset = store(size.offset(), 2 * MAX_DIMENSIONS);
    }

    /** Returns their address, or 0 for none. */
    private long store(List<Long> values, long first) {
      for (int index = 0; index < values.size(); index++) {
        sizes.setAtIndex(JAVA_LONG, first + index, values.get(index));
      }
      return values.isEmpty() ? 0 : sizes.address() + first * Long.BYTES;
    }
  }
}
