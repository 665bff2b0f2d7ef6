package io.clserve.server.buffers;

import io.clserve.server.devices.Device;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Conversion;
import io.clserve.server.formats.TypeMatcher;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentRange;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.DevicePool;
import io.clserve.server.pool.Lease;
import io.clserve.server.pool.Role;
import io.clserve.server.process.Worker;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Problem;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/**
 * Moves bytes into and out of resident buffers. A worker is leased only while they cross to or from
 * the device.
 */
@Component
public final class Transfers {
  /** The event of bytes crossing to or from a device. */
  public record Moved(String device, long uploadedBytes, long downloadedBytes) {}

  /** A part of a buffer. */
  public interface Range {
    long offset();

    long bytes();
  }

  /** Takes a buffer's bytes, one piece after another. */
  public interface Reader {
    /** Says what to read, once earlier operations on the buffer have ended. */
    Range select(long version);

    void take(MemorySegment piece) throws IOException;
  }

  private final Buffers buffers;
  private final MemoryBudgets budgets;

  private final ApplicationEventPublisher events;

  Transfers(Buffers buffers, MemoryBudgets budgets, ApplicationEventPublisher events) {
    this.buffers = buffers;
    this.budgets = budgets;

    this.events = events;
  }

  /** Creates a buffer from a value whose data lies in a request's body. */
  public ResidentBuffer create(Caller caller, Device device, ArgumentValue value, Segment body)
      throws InterruptedException {
    value.requireNoStructs("body");
    DType dtype = value.statedType();
    if (dtype == null && !value.isUntyped()) {
      throw Problem.argument(
          "body",
          "needs a 'dtype', since no kernel gives its type. Send {\"data\": [...], \"dtype\":"
              + " \"float32\"}, {\"bytes\": n}, an npy file or raw bytes.");
    }
    Conversion conversion =
        new TypeMatcher(
                "body", value, dtype == null ? ElementType.named("void") : ElementType.of(dtype, 1))
            .buffer(_ -> {});
    long bytes = conversion.layout().bytes();
    ResidentBuffer buffer =
        buffers.reserve(
            caller.tenant(),
            device,
            bytes,
            dtype == null ? null : conversion.layout(),
            value.items());
    try {
      Optional<SegmentRange> ready =
          conversion.isZeros()
              ? Optional.of(new SegmentRange(body, 0, 0))
              : conversion.asItCame().flatMap(data -> SegmentRange.of(body, data));
      if (ready.isPresent()) {
        write(caller, buffer, 0, ready.get(), true);
      } else {
        try (Segment segment = budgets.results().take(caller.tenant(), bytes)) {
          var converted = new SegmentRange(segment, 0, bytes);
          conversion.writeTo(converted.memory(), _ -> {});
          write(caller, buffer, 0, converted, true);
        }
      }
    } catch (InterruptedException | RuntimeException e) {
      buffers.release(buffer);
      throw e;
    }
    buffers.publish(buffer);
    return buffer;
  }

  /**
   * Overwrites a range with bytes that have all arrived. With {@code keepCopy}, the server keeps
   * them if it can.
   */
  public void write(
      Caller caller, ResidentBuffer buffer, long offset, SegmentRange data, boolean keepCopy)
      throws InterruptedException {
    write(caller, buffer, offset, data, keepCopy, _ -> {});
  }

  /**
   * The same, and returns the new version of the contents.
   *
   * @param requireVersion may refuse the write, given the version that it would replace
   */
  public long write(
      Caller caller,
      ResidentBuffer buffer,
      long offset,
      SegmentRange data,
      boolean keepCopy,
      LongConsumer requireVersion)
      throws InterruptedException {
    requireWithin(buffer, offset, data.bytes());
    try (var order = new BufferOrder(List.of(buffer))) {
      order.await(caller);
      requireVersion.accept(buffer.contents().version());
      atHome(caller, buffer, home -> buffer.contents().write(home, offset, data, keepCopy));
      events.publishEvent(new Moved(buffer.device().id(), data.bytes(), 0));
      return buffer.contents().version();
    }
  }

  public static void requireWithin(ResidentBuffer buffer, long offset, long bytes) {
    if (bytes > buffer.bytes() - offset) {
      throw Problem.argument(
          "offset",
          "is %d and the body has %d bytes, but the buffer has only %d. Nothing was changed."
              .formatted(offset, bytes, buffer.bytes()));
    }
  }

  /**
   * Reads a range in pieces of at most so many bytes. No other operation on the buffer comes
   * between them.
   */
  public void read(Caller caller, ResidentBuffer buffer, long maxPieceBytes, Reader reader)
      throws InterruptedException, IOException {
    try (var order = new BufferOrder(List.of(buffer))) {
      order.await(caller);
      Range range = reader.select(buffer.contents().version());
      long offset = range.offset();
      long bytes = range.bytes();
      try (Segment segment =
          budgets.results().take(caller.tenant(), Math.min(bytes, maxPieceBytes))) {
        long done = 0;
        do {
          var piece = new SegmentRange(segment, 0, Math.min(bytes - done, maxPieceBytes));
          readPiece(done == 0 ? caller : caller.renewed(), buffer, offset + done, piece);
          done += piece.bytes();
          if (done == bytes) {
            order.close();
          }
          reader.take(piece.memory());
        } while (done < bytes);
      }
    }
  }

  /** Reads one piece, for a caller whose {@link BufferOrder} it is. */
  public void readPiece(Caller caller, ResidentBuffer buffer, long offset, SegmentRange piece)
      throws InterruptedException {
    atHome(caller, buffer, home -> buffer.contents().read(home, offset, piece));
    events.publishEvent(new Moved(buffer.device().id(), 0, piece.bytes()));
  }

  private void atHome(Caller caller, ResidentBuffer buffer, Worker.Action action)
      throws InterruptedException {
    DevicePool pool = buffer.device().pool();
    pool.withWorker(
        new Lease.Request(caller, Role.HOME, Lease.Access.TRANSFER, null),
        home -> {
          buffers.bring(buffer, home);
          action.with(home.worker());
          return true;
        });
  }
}
