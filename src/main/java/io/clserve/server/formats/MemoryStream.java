package io.clserve.server.formats;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.InputStream;
import java.lang.foreign.MemorySegment;

/** Reads memory of any size as a stream. */
public final class MemoryStream extends InputStream {
  private final MemorySegment memory;
  private long position;

  public MemoryStream(MemorySegment memory) {
    this.memory = memory;
  }

  @Override
  public int read() {
    return position < memory.byteSize()
        ? Byte.toUnsignedInt(memory.get(JAVA_BYTE, position++))
        : -1;
  }

  @Override
  public int read(byte[] into, int offset, int length) {
    int count = (int) Math.min(length, memory.byteSize() - position);
    MemorySegment.copy(memory, JAVA_BYTE, position, into, offset, count);
    position += count;
    return count == 0 && length > 0 ? -1 : count;
  }
}
