package io.clserve.shared.linux;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Memory that can be handed to another process: a preallocated {@code memfd}, sealed so that no
 * holder can resize it under another. It needs no {@code /dev/shm}.
 */
public final class MemoryFile implements AutoCloseable {
  private static final int CLOEXEC_AND_SEALABLE = 3;
  private static final int F_ADD_SEALS = 1033;
  private static final int SEAL_SIZE = 2 | 4;
  private static final int SEAL_FUTURE_WRITE = 0x10;
  private static final int PUNCH_HOLE_KEEP_SIZE = 3;
  private static final int MADV_POPULATE_WRITE = 23;
  private static final long STEP_BYTES = 16 << 20;

  private final int descriptor;
  private final Mapping mapping;
  private final MemorySegment memory;
  // Turns a use after close into an exception.
  private final Arena arena = Arena.ofShared();

  private MemoryFile(int descriptor, long bytes) {
    this.descriptor = descriptor;
    this.mapping = Mapping.shared(descriptor, bytes, true);
    this.memory = mapping.memory().reinterpret(arena, null);
  }

  @SuppressWarnings("ThreadPriorityCheck") // A virtual thread is never preempted, so it must yield.
  public static MemoryFile allocate(long bytes) {
    int descriptor;
    try (var arena = Arena.ofConfined()) {
      descriptor =
          Libc.callInt(
              "memfd_create", arena.allocateFrom("clserve").address(), CLOEXEC_AND_SEALABLE);
    }
    try {
      // In steps, because a native call keeps other virtual threads off its carrier.
      for (long done = 0; done < bytes; done += STEP_BYTES) {
        Libc.call("fallocate", descriptor, 0, done, Math.min(STEP_BYTES, bytes - done));
        Thread.yield();
      }
      Libc.call("fcntl", descriptor, F_ADD_SEALS, SEAL_SIZE);
      var file = new MemoryFile(descriptor, bytes);
      for (long done = 0; done < bytes; done += STEP_BYTES) {
        Libc.attempt(
            "madvise",
            file.memory.address() + done,
            Math.min(STEP_BYTES, bytes - done),
            MADV_POPULATE_WRITE);
        Thread.yield();
      }
      return file;
    } catch (SystemCallException e) {
      Libc.close(descriptor);
      throw e;
    }
  }

  public int descriptor() {
    return descriptor;
  }

  public MemorySegment memory() {
    return memory;
  }

  /** From now on, only mappings that exist already can write. */
  public void sealAgainstOthers() {
    Libc.call("fcntl", descriptor, F_ADD_SEALS, SEAL_FUTURE_WRITE);
  }

  @Override
  public void close() {
    arena.close();
    mapping.close();
    // Gives the pages back now, though a busy worker may keep its mapping for long.
    Libc.attempt("fallocate", descriptor, PUNCH_HOLE_KEEP_SIZE, 0, memory.byteSize());
    Libc.close(descriptor);
  }
}
