package io.clserve.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.formats.Fitted;
import io.clserve.pool.Place;
import io.clserve.pool.Segment;
import io.clserve.protocol.Storage;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Where a plan's data lies in shared memory. An input that came as the device needs it stays in the
 * request's body.
 */
final class Staged {
  private static final int ALIGNMENT = 64;

  private final Map<Slot, Place> uploads = new HashMap<>();
  private final Map<Slot, Long> convertedAt = new LinkedHashMap<>();
  private final Map<Slot, Long> downloadAt = new HashMap<>();
  private long bytes;

  Staged(List<Slot> slots, Collection<Slot> downloads, Segment body) {
    for (Slot slot : slots) {
      Fitted fitted = slot.fitted();
      if (fitted != null && (slot.image() != null || (!fitted.isZeros() && slot.bytes() > 0))) {
        fitted
            .asItCame()
            .flatMap(data -> Place.of(body, data))
            .ifPresentOrElse(
                place -> uploads.put(slot, place), () -> convertedAt.put(slot, take(slot.bytes())));
      }
    }
    downloads.forEach(
        slot -> downloadAt.computeIfAbsent(slot, _ -> take(slot.bytes() + Storage.GUARD_BYTES)));
  }

  private long take(long size) {
    long at = bytes;
    bytes += Math.ceilDiv(size, ALIGNMENT) * ALIGNMENT;
    return at;
  }

  /** The room needed besides the body. */
  long bytes() {
    return bytes;
  }

  /** Converts the inputs that need it into the room. */
  void convertInto(Segment room, Consumer<String> warnings) throws InterruptedException {
    for (var entry : convertedAt.entrySet()) {
      var place = new Place(room, entry.getValue(), entry.getKey().bytes());
      requireNonNull(entry.getKey().fitted()).writeTo(place.memory(), warnings);
      uploads.put(entry.getKey(), place);
    }
  }

  boolean usesBody() {
    return uploads.size() > convertedAt.size();
  }

  Place download(Slot slot, Segment room) {
    return new Place(room, requireNonNull(downloadAt.get(slot)), slot.bytes());
  }

  Storage storage(Slot slot, long handle, Segment room) {
    Place upload = uploads.get(slot);
    Long at = downloadAt.get(slot);
    return new Storage(
        slot.bytes(),
        handle,
        slot.image(),
        upload == null ? null : upload.span(),
        at == null ? null : new Place(room, at, slot.bytes() + Storage.GUARD_BYTES).span(),
        slot.written);
  }

  long uploadedBytes() {
    return uploads.values().stream().mapToLong(Place::bytes).sum();
  }

  long downloadedBytes() {
    return downloadAt.keySet().stream().mapToLong(Slot::bytes).sum();
  }
}
