package io.clserve.worker;

import io.clserve.shared.protocol.Storage;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Where one run's buffers lie in the allocation of {@link PackedRunner}. Each is followed by its
 * guard zone, and those that come back to the host are last. Resident buffers take no room.
 */
final class PackedSlot {
  final long start;

  /** Where the buffers that come back begin. */
  final long back;

  final long end;
  private final List<Storage> storage;
  private final long alignment;
  private final long[] offsets;

  PackedSlot(List<Storage> storage, long start, long alignment) {
    this.storage = storage;
    this.start = start;
    this.alignment = alignment;
    offsets = new long[storage.size()];
    back = place(false, start);
    end = place(true, back);
  }

  private long place(boolean comingBack, long from) {
    long at = from;
    for (int index = 0; index < offsets.length; index++) {
      if (comesBack(storage.get(index)) == comingBack) {
        offsets[index] = at;
        at += room(storage.get(index));
      }
    }
    return at;
  }

  private long room(Storage buffer) {
    return buffer.isOnlyRead()
        ? 0
        : Math.ceilDiv(buffer.bytes() + Storage.GUARD_BYTES, alignment) * alignment;
  }

  private static boolean comesBack(Storage buffer) {
    return buffer.written() || buffer.download() != null;
  }

  long bytes() {
    return end - start;
  }

  long offset(int index) {
    return offsets[index];
  }

  /** Writes its inputs, zeros and guard zones into an image of the whole allocation. */
  void pack(MemorySegment image, Segments segments, MemorySegment guards) {
    for (int index = 0; index < offsets.length; index++) {
      Storage buffer = storage.get(index);
      if (buffer.isOnlyRead()) {
        continue;
      }
      MemorySegment data = image.asSlice(offsets[index], buffer.bytes());
      if (buffer.upload() == null) {
        data.fill((byte) 0);
      } else {
        data.copyFrom(segments.open(buffer.upload()));
      }
      long guard = offsets[index] + buffer.bytes();
      MemorySegment.copy(guards, guard - start, image, guard, room(buffer) - buffer.bytes());
    }
  }

  /** Delivers its outputs from a copy of the allocation that begins at {@link #back}. */
  void unpack(MemorySegment copy, Segments segments) {
    for (int index = 0; index < offsets.length; index++) {
      Storage buffer = storage.get(index);
      if (buffer.download() != null) {
        segments
            .open(buffer.download())
            .copyFrom(copy.asSlice(offsets[index] - back, buffer.bytes()));
      }
    }
  }

  /** The buffers whose guard zone has been written in such a copy. */
  List<Integer> overrun(MemorySegment copy, MemorySegment guards) {
    var overrun = new ArrayList<Integer>();
    for (int index = 0; index < offsets.length; index++) {
      Storage buffer = storage.get(index);
      long guard = offsets[index] + buffer.bytes();
      long end = offsets[index] + room(buffer);
      if (comesBack(buffer)
          && MemorySegment.mismatch(
                  copy, guard - back, end - back, guards, guard - start, end - start)
              >= 0) {
        overrun.add(index);
      }
    }
    return overrun;
  }
}
