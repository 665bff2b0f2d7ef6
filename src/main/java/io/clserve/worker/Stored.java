package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Span;
import io.clserve.shared.protocol.Storage;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Event;
import io.clserve.worker.opencl.Memory;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One {@link Storage} of a run, on the device. */
sealed interface Stored extends AutoCloseable {
  Memory memory();

  long bytes();

  void upload(List<Event> events);

  /** Where it goes depends on the place that it has come to. */
  void download(@Nullable Span to, List<Event> events);

  /** Does the part of the upload that needs no command. The queue must be idle. */
  default void copyIn() {}

  /** The same for the download. */
  default void copyOut(@Nullable Span to) {}

  /** Whether a kernel wrote past its end. Valid once the download has finished. */
  default boolean wasOverrun() {
    return false;
  }

  /** Renews the guard zone after a run that ended without looking at it. */
  default void rearm() {}

  @Override
  void close();

  final class InBuffer implements Stored {
    private final Storage storage;
    private final CommandQueue queue;
    private final Segments segments;
    private final DeviceMemory pool;
    private final DeviceBuffer buffer;
    private @Nullable MemorySegment guard;

    InBuffer(Storage storage, CommandQueue queue, Segments segments, DeviceMemory pool) {
      this.storage = storage;
      this.queue = queue;
      this.segments = segments;
      this.pool = pool;
      this.buffer =
          storage.handle() == Storage.TRANSIENT
              ? pool.take(storage.bytes())
              : pool.resident(storage.handle());
    }

    DeviceBuffer buffer() {
      return buffer;
    }

    @Override
    public Memory memory() {
      return buffer.memory();
    }

    @Override
    public long bytes() {
      return buffer.bytes();
    }

    @Override
    public void upload(List<Event> events) {
      Span from = storage.upload();
      if (storage.origin() != Storage.TRANSIENT) {
        events.add(queue.copy(pool.resident(storage.origin()).memory(), 0, memory(), 0, bytes()));
      } else if (buffer.inPlace() == null
          && bytes() > 0
          && (from != null || storage.handle() == Storage.TRANSIENT)) {
        events.add(
            from == null ? buffer.zero(queue) : queue.write(memory(), 0, segments.open(from)));
      }
    }

    @Override
    public void copyIn() {
      MemorySegment host = buffer.inPlace();
      Span from = storage.upload();
      if (host != null && from != null) {
        host.copyFrom(segments.open(from));
      } else if (host != null
          && storage.handle() == Storage.TRANSIENT
          && storage.origin() == Storage.TRANSIENT) {
        host.asSlice(0, bytes()).fill((byte) 0);
      }
    }

    @Override
    public void copyOut(@Nullable Span to) {
      MemorySegment host = buffer.inPlace();

      if (host != null && to != null) {
        segments.open(to).copyFrom(host.asSlice(0, bytes()));
      }
    }

    @Override
    public void download(@Nullable Span to, List<Event> events) {

      MemorySegment host = buffer.inPlace();
      if (host != null) {
        guard = host.asSlice(bytes());
      } else if (to != null) {
        // One read brings the data and its guard zone.
        MemorySegment both = segments.open(to).asSlice(0, bytes() + buffer.guardBytes());
        events.add(queue.read(memory(), 0, both));
        guard = both.asSlice(bytes());
      } else if (storage.written() && buffer.guardBytes() > 0) {
        guard = buffer.readBack();
        queue.read(memory(), bytes(), guard, null, false);
      }
    }

    @Override
    public boolean wasOverrun() {
      if (guard == null || buffer.isGuardIntact(guard)) {
        return false;
      }
      rearm();
      return true;
    }

    @Override
    public void rearm() {
      buffer.arm(queue);
    }

    @Override
    public void close() {
      if (storage.handle() == Storage.TRANSIENT) {
        pool.giveBack(buffer);
      }
    }
  }

  final class InImage implements Stored {
    private final Storage storage;
    private final ImageFormat format;
    private final CommandQueue queue;
    private final Segments segments;
    private final Memory image;

    InImage(
        Storage storage,
        ImageFormat format,
        CommandQueue queue,
        Segments segments,
        Context context) {
      this.storage = storage;
      this.format = format;
      this.queue = queue;
      this.segments = segments;
      this.image = unlessFull(() -> Memory.image(context, format, !storage.written()));
    }

    @Override
    public Memory memory() {
      return image;
    }

    @Override
    public long bytes() {
      return storage.bytes();
    }

    @Override
    public void upload(List<Event> events) {
      events.add(
          unlessFull(
              () ->
                  queue.writeImage(
                      image, format, segments.open(requireNonNull(storage.upload())))));
    }

    @Override
    public void download(@Nullable Span to, List<Event> events) {

      if (to != null) {
        events.add(queue.readImage(image, format, segments.open(to)));
      }
    }

    @Override
    public void close() {
      image.close();
    }

    private <T> T unlessFull(Supplier<T> allocation) {
      try {
        return allocation.get();
      } catch (ClException e) {
        DeviceInfo device = queue.context().devices().getFirst().info();
        throw e.isDeviceFull(device) ? new Refusal(Reply.Fault.DEVICE_FULL, e.getMessage(), -1) : e;
      }
    }
  }
}
