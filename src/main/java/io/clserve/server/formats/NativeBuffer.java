package io.clserve.server.formats;

import io.clserve.shared.model.Problem;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * Collects bytes outside the heap, in memory that lasts as long as any slice of it is reachable.
 */
public final class NativeBuffer extends ByteSink {
  private static final long COLLECT_AFTER_BYTES = 512 << 20;
  private static final AtomicLong UNCOLLECTED_BYTES = new AtomicLong();

  private final long maxBytes;
  private final Supplier<Problem> tooLarge;
  private MemorySegment memory = allocate(1024);
  private long size;

  public NativeBuffer(long maxBytes, Supplier<Problem> tooLarge) {
    this.maxBytes = maxBytes;
    this.tooLarge = tooLarge;
  }

  /** An automatic arena's own memory would count against a limit that is the heap's size. */
  @SuppressWarnings("MustBeClosedChecker")
  public static MemorySegment allocate(long bytes) {
    // This memory puts no pressure on the heap, so nothing else would have it freed.
    if (UNCOLLECTED_BYTES.addAndGet(bytes) > COLLECT_AFTER_BYTES) {
      UNCOLLECTED_BYTES.set(0);
      System.gc();
    }
    Arena owner = Arena.ofShared();
    return owner.allocate(bytes).reinterpret(Arena.ofAuto(), _ -> owner.close());
  }

  @Override
  public void write(MemorySegment bytes) {
    long needed = size + bytes.byteSize();
    if (needed > maxBytes) {
      throw tooLarge.get();
    }
    if (needed > memory.byteSize()) {
      memory = allocate(Math.max(needed, size + size / 2)).copyFrom(bytes());
    }
    memory.asSlice(size).copyFrom(bytes);
    size = needed;
  }

  public MemorySegment bytes() {
    return memory.asSlice(0, size);
  }
}
