package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.model.ImageFormat;
import io.clserve.opencl.ClException;
import io.clserve.opencl.CommandQueue;
import io.clserve.opencl.Context;
import io.clserve.opencl.Event;
import io.clserve.opencl.Memory;
import io.clserve.protocol.Reply;
import io.clserve.protocol.Span;
import io.clserve.protocol.Storage;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One {@link Storage} of a run, on the device. */
sealed interface Stored extends AutoCloseable {
  Memory memory();

  long bytes();

  void upload(List<Event> events);

  void download(List<Event> events);

  /** Does the part of the upload that needs no command. The queue must be idle. */
  default void copyIn() {}

  /** The same for the download. */
  default void copyOut() {}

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
      if (buffer.inPlace() == null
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
      } else if (host != null && storage.handle() == Storage.TRANSIENT) {
        host.asSlice(0, bytes()).fill((byte) 0);
      }
    }

    @Override
    public void copyOut() {
      MemorySegment host = buffer.inPlace();
      Span to = storage.download();
      if (host != null && to != null) {
        segments.open(to).copyFrom(host.asSlice(0, bytes()));
      }
    }

    @Override
    public void download(List<Event> events) {
      Span to = storage.download();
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
        queue.read(memory(), bytes(), guard).close();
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
      this.image = unlessFull(() -> Memory.image(context, format));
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
    public void download(List<Event> events) {
      Span to = storage.download();
      if (to != null) {
        events.add(queue.readImage(image, format, segments.open(to)));
      }
    }

    @Override
    public void close() {
      image.close();
    }

    private static <T> T unlessFull(Supplier<T> allocation) {
      try {
        return allocation.get();
      } catch (ClException e) {
        throw e.isOutOfMemory() ? new Refusal(Reply.Fault.DEVICE_FULL, e.getMessage(), -1) : e;
      }
    }
  }
}
