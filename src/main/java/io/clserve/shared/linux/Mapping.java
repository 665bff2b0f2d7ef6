package io.clserve.shared.linux;

import java.lang.foreign.MemorySegment;

/** A mapped range of addresses. Its memory must not be touched after it is closed. */
public final class Mapping implements AutoCloseable {
  private static final int PROT_NONE = 0;
  private static final int PROT_READ = 1;
  private static final int PROT_READ_WRITE = 3;
  private static final int MAP_SHARED = 1;
  private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
  private static final int MADV_HUGEPAGE = 14;
  private static final long FENCE_BEFORE_BYTES = 1L << 30;
  private static final long FENCE_AFTER_BYTES = 16L << 30;

  private final long start;
  private final long length;
  private final MemorySegment memory;

  private Mapping(long start, long length, long offset, long bytes) {
    this.start = start;
    this.length = length;
    this.memory = MemorySegment.ofAddress(start + offset).reinterpret(bytes);
  }

  /** Maps a file that other processes map too. */
  public static Mapping shared(int descriptor, long bytes, boolean writable) {
    return new Mapping(
        Libc.call(
            "mmap", 0, bytes, writable ? PROT_READ_WRITE : PROT_READ, MAP_SHARED, descriptor, 0),
        bytes,
        0,
        bytes);
  }

  /**
   * Zeroed memory between wide ranges that fault when touched. Those cost addresses, not memory.
   */
  public static Mapping fenced(long bytes) {
    long length = FENCE_BEFORE_BYTES + bytes + FENCE_AFTER_BYTES;
    var mapping =
        new Mapping(
            Libc.call("mmap", 0, length, PROT_NONE, MAP_PRIVATE_ANONYMOUS, -1, 0),
            length,
            FENCE_BEFORE_BYTES,
            bytes);
    try {
      mapping.setAccessible(true);
    } catch (SystemCallException e) {
      mapping.close();
      throw e;
    }
    Libc.attempt("madvise", mapping.memory.address(), bytes, MADV_HUGEPAGE);
    return mapping;
  }

  public MemorySegment memory() {
    return memory;
  }

  public void setAccessible(boolean accessible) {
    Libc.call(
        "mprotect", memory.address(), memory.byteSize(), accessible ? PROT_READ_WRITE : PROT_NONE);
  }

  @Override
  public void close() {
    Libc.call("munmap", start, length);
  }
}
