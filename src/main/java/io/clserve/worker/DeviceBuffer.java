package io.clserve.worker;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.clserve.shared.linux.Mapping;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.protocol.Storage;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Event;
import io.clserve.worker.opencl.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** A buffer followed by a guard zone, whose known bytes show a write just past the end. */
final class DeviceBuffer implements AutoCloseable {
  /**
   * On a CPU, a write this near the end does no harm and gets a warning. One further out faults.
   */
  private static final long CPU_SLACK_BYTES = 64 << 10;

  private static final SplittableRandom PATTERNS = new SplittableRandom(1);

  private final long bytes;
  private final Memory memory;
  private final @Nullable Mapping backing;
  private final Arena arena = Arena.ofConfined();
  private final MemorySegment pattern;

  /** The pattern again, where any thread may read it. */
  private final MemorySegment expected;

  private final MemorySegment readBack;
  private boolean inPlace;

  DeviceBuffer(Context context, DeviceInfo device, long bytes) {
    this.bytes = bytes;
    // The simulator must see where the buffer really ends.
    int guard =
        (device.isSimulator() && bytes > 0)
                || fitsOnlyBare(bytes, device.maxAllocationBytes())
                || fitsOnlyBare(bytes, device.number("max_constant_buffer_size"))
            ? 0
            : Storage.GUARD_BYTES;
    backing = device.type() == DeviceType.CPU ? Mapping.fenced(bytes + CPU_SLACK_BYTES) : null;
    memory =
        backing == null
            ? Memory.buffer(context, bytes + guard)
            : Memory.over(context, backing.memory().asSlice(0, bytes + guard));
    pattern = guardPattern(arena, guard);
    expected = MemorySegment.ofArray(pattern.toArray(JAVA_BYTE));
    readBack = arena.allocate(guard);
  }

  /**
   * Different each time, so that a copy from one guard to another shows. As floats they are small
   * and not zero, so that adding to them or scaling them shows too.
   */
  static MemorySegment guardPattern(Arena arena, int bytes) {
    var pattern = new byte[bytes];
    for (int i = 0; i < bytes; i++) {
      pattern[i] = (byte) PATTERNS.nextInt(0x38, 0x3f);
    }
    return arena.allocateFrom(JAVA_BYTE, pattern);
  }

  private static boolean fitsOnlyBare(long bytes, long limit) {
    return bytes <= limit && bytes + Storage.GUARD_BYTES > limit;
  }

  long bytes() {
    return bytes;
  }

  Memory memory() {
    return memory;
  }

  long guardBytes() {
    return pattern.byteSize();
  }

  /** Host memory to read the guard zone into. */
  MemorySegment readBack() {
    return readBack;
  }

  boolean isGuardIntact(MemorySegment read) {
    return expected.mismatch(read) < 0;
  }

  /** Writes the guard zone, and so makes a lazy driver allocate the buffer. */
  void arm(CommandQueue queue) {
    try (Event written =
        guardBytes() > 0
            ? queue.write(memory, bytes, pattern)
            : queue.read(memory, 0, arena.allocate(1))) {
      written.await();
    }
    inPlace =
        backing != null
            && guardBytes() > 0
            && isGuardIntact(backing.memory().asSlice(bytes, guardBytes()));
  }

  /**
   * The data and its guard zone, if the driver has been seen to work in the host memory that it was
   * given. Copying by hand then spares waking the driver's threads.
   */
  @Nullable MemorySegment inPlace() {
    return inPlace && backing != null ? backing.memory().asSlice(0, bytes + guardBytes()) : null;
  }

  /** The host memory that the driver was given for it, on a CPU. */
  @Nullable MemorySegment backing() {
    return backing == null ? null : backing.memory();
  }

  Event zero(CommandQueue queue) {
    return queue.fill(memory, new byte[bytes % Integer.BYTES == 0 ? Integer.BYTES : 1], 0, bytes);
  }

  @Override
  public void close() {
    memory.close();
    arena.close();
    if (backing != null) {
      backing.close();
    }
  }
}
