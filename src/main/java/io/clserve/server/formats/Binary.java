package io.clserve.server.formats;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Bytes in a request's body: as they are, or as base64 that is decoded only into its target. */
public interface Binary {
  long byteSize();

  /** Writes the bytes to the start of the target. */
  void copyTo(MemorySegment target);

  /** The bytes, decoded into the arena if they have to be. */
  default MemorySegment in(Arena arena) {
    MemorySegment decoded = arena.allocate(byteSize());
    copyTo(decoded);
    return decoded;
  }

  /** Bytes that need no decoding. */
  record Plain(MemorySegment memory) implements Binary {
    @Override
    public long byteSize() {
      return memory.byteSize();
    }

    @Override
    public void copyTo(MemorySegment target) {
      target.copyFrom(memory);
    }

    @Override
    public MemorySegment in(Arena arena) {
      return memory;
    }
  }
}
