package io.clserve.server.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.buffers.Transfers;
import io.clserve.server.formats.Conversion;
import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentRange;
import io.clserve.server.plans.BoundBuffer;
import io.clserve.shared.protocol.Span;
import io.clserve.shared.protocol.Storage;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where a plan's data lies in shared memory. An input that came as the device needs it stays in the
 * request's body.
 */
final class TransferLayout implements AutoCloseable {
  private static final int ALIGNMENT = 64;

  private final Map<BoundBuffer, SegmentRange> uploads = new HashMap<>();
  private final Map<BoundBuffer, Long> convertedAt = new LinkedHashMap<>();
  private final Map<BoundBuffer, Long> downloadAt = new HashMap<>();
  private final List<BoundBuffer> buffers;
  private long bytes;
  private @Nullable Segment segment;

  TransferLayout(List<BoundBuffer> buffers, Collection<BoundBuffer> downloads, Segment body) {
    this.buffers = buffers;
    for (BoundBuffer bound : buffers) {
      Conversion conversion = bound.conversion();
      if (conversion != null
          && (bound.image() != null || (!conversion.isZeros() && bound.bytes() > 0))) {
        conversion
            .asItCame()
            .flatMap(data -> SegmentRange.of(body, data))
            .ifPresentOrElse(
                range -> uploads.put(bound, range),
                () -> convertedAt.put(bound, take(bound.bytes())));
      }
    }
    downloads.forEach(
        bound ->
            downloadAt.computeIfAbsent(bound, _ -> take(bound.maxBytes() + Storage.GUARD_BYTES)));
  }

  private long take(long size) {
    long at = bytes;
    bytes += aligned(size);
    return at;
  }

  static long aligned(long size) {
    return Math.ceilDiv(size, ALIGNMENT) * ALIGNMENT;
  }

  /** The room needed besides the body. */
  long bytes() {
    return bytes;
  }

  /** Takes over the segment that it lies in, and returns it. */
  Segment place(Segment given) {
    segment = given;
    return given;
  }

  Segment segment() {
    return requireNonNull(segment);
  }

  /** Converts the inputs that did not come as the device needs them. */
  void convert(Consumer<String> warnings) throws InterruptedException {
    for (var entry : convertedAt.entrySet()) {
      var range = new SegmentRange(segment(), entry.getValue(), entry.getKey().bytes());
      requireNonNull(entry.getKey().conversion()).writeTo(range.memory(), warnings);
      uploads.put(entry.getKey(), range);
    }
  }

  void uploadResidentsFrom(Function<ResidentBuffer, SegmentRange> snapshots) {
    for (BoundBuffer bound : buffers) {
      if (bound.resident != null) {
        uploads.put(bound, snapshots.apply(bound.resident));
      }
    }
  }

  /** Those that a worker must have mapped. */
  Set<Segment> segments() {
    var used = new HashSet<Segment>();
    used.add(segment());
    uploads.values().forEach(range -> used.add(range.segment()));
    return used;
  }

  /** Where a name's download lies, once it stands for the buffer {@code now}. */
  SegmentRange download(BoundBuffer named, BoundBuffer now) {
    return new SegmentRange(segment(), requireNonNull(downloadAt.get(named)), now.bytes());
  }

  Storage storage(BoundBuffer bound, long handle, boolean download) {
    SegmentRange upload = uploads.get(bound);
    Long at = download ? downloadAt.get(bound) : null;
    ResidentBuffer origin = bound.origin();
    return new Storage(
        bound.bytes(),
        handle,
        bound.image(),
        upload == null ? null : upload.span(),
        at == null ? null : new Span(segment().id(), at, bound.maxBytes() + Storage.GUARD_BYTES),
        bound.written,
        origin == null ? Storage.TRANSIENT : origin.contents().handle());
  }

  /** The bytes that a run with this storage moves. */
  static Transfers.Moved moved(String device, List<Storage> storage) {
    long uploaded = 0;
    long downloaded = 0;
    for (Storage each : storage) {
      uploaded += each.upload() == null ? 0 : each.bytes();
      downloaded += each.download() == null ? 0 : each.bytes();
    }
    return new Transfers.Moved(device, uploaded, downloaded);
  }

  @Override
  public void close() {
    if (segment != null) {
      segment.close();
    }
  }
}
