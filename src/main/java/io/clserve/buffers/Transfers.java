package io.clserve.buffers;

import io.clserve.devices.Device;
import io.clserve.formats.Fitted;
import io.clserve.formats.Fitting;
import io.clserve.formats.Value;
import io.clserve.linux.UnixSocket;
import io.clserve.model.DType;
import io.clserve.model.ElementType;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import io.clserve.pool.Place;
import io.clserve.pool.Role;
import io.clserve.pool.Segment;
import io.clserve.pool.Staging;
import io.clserve.protocol.Command;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/**
 * Moves bytes into and out of resident buffers. A worker is on loan only while they cross to or
 * from the device.
 */
@Component
public final class Transfers {
  /** The event of bytes crossing to or from a device. */
  public record Moved(String device, long uploadedBytes, long downloadedBytes) {}

  /** Takes a buffer's bytes, one piece after another. */
  public interface Reader {
    void take(MemorySegment piece) throws IOException;
  }

  private final Buffers buffers;
  private final Staging staging;
  private final Limits limits;
  private final ApplicationEventPublisher events;

  Transfers(Buffers buffers, Staging staging, Settings settings, ApplicationEventPublisher events) {
    this.buffers = buffers;
    this.staging = staging;
    this.limits = settings.limits();
    this.events = events;
  }

  /** Creates a buffer from a value whose data lies in a request's body. */
  public ResidentBuffer create(Caller caller, Device device, Value value, Segment body)
      throws InterruptedException {
    DType dtype = value.statedType();
    if (dtype == null && !value.isUntyped()) {
      throw Problem.argument(
          "body",
          "needs a 'dtype', since no kernel gives its type. Send {\"data\": [...], \"dtype\":"
              + " \"float32\"}, {\"bytes\": n}, an npy file or raw bytes.");
    }
    Fitted fitted =
        new Fitting(
                "body", value, dtype == null ? ElementType.named("void") : ElementType.of(dtype, 1))
            .buffer(_ -> {});
    long bytes = fitted.layout().bytes();
    ResidentBuffer buffer =
        buffers.reserve(
            caller.tenant(),
            device,
            bytes,
            dtype == null ? null : fitted.layout(),
            value.itemBytes());
    try {
      Optional<Place> ready =
          fitted.isZeros()
              ? Optional.of(new Place(body, 0, 0))
              : fitted.asItCame().flatMap(data -> Place.of(body, data));
      if (ready.isPresent()) {
        write(caller, buffer, 0, ready.get(), true);
      } else {
        try (Segment segment =
            staging.results().take(caller.tenant(), bytes, limits.memoryWait())) {
          var converted = new Place(segment, 0, bytes);
          fitted.writeTo(converted.memory(), _ -> {});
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
  public void write(Caller caller, ResidentBuffer buffer, long offset, Place data, boolean keepCopy)
      throws InterruptedException {
    requireWithin(buffer, offset, data.bytes());
    try (var turn = new Turn(List.of(buffer))) {
      turn.await(caller);
      buffer
          .device()
          .pool()
          .lend(
              caller,
              Role.HOME,
              home -> {
                buffers.bring(buffer, home);
                buffer.contents().write(home, offset, data, keepCopy);
                return true;
              });
    }
    events.publishEvent(new Moved(buffer.device().id(), data.bytes(), 0));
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
  public void read(
      Caller caller,
      ResidentBuffer buffer,
      long offset,
      long bytes,
      long maxPieceBytes,
      Reader reader)
      throws InterruptedException, IOException {
    try (var turn = new Turn(List.of(buffer))) {
      turn.await(caller);
      try (Segment segment =
          staging
              .results()
              .take(caller.tenant(), Math.min(bytes, maxPieceBytes), limits.memoryWait())) {
        long done = 0;
        do {
          var piece = new Place(segment, 0, Math.min(bytes - done, maxPieceBytes));
          readPiece(caller, buffer, offset + done, piece);
          done += piece.bytes();
          if (done == bytes) {
            turn.close();
          }
          reader.take(piece.memory());
        } while (done < bytes);
      }
    }
  }

  /** Reads one piece, for a caller whose {@link Turn} it is. */
  public void readPiece(Caller caller, ResidentBuffer buffer, long offset, Place piece)
      throws InterruptedException {
    buffer
        .device()
        .pool()
        .lend(
            caller,
            Role.HOME,
            home -> {
              buffers.bring(buffer, home);
              if (piece.bytes() > 0) {
                home.attach(piece.segment());
                home.perform(
                    new Command.Read(buffer.contents().handle(), offset, piece.span()),
                    UnixSocket.NO_DESCRIPTOR,
                    piece.bytes());
              }
              return true;
            });
    events.publishEvent(new Moved(buffer.device().id(), 0, piece.bytes()));
  }
}
