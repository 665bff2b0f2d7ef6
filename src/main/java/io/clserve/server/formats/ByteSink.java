package io.clserve.server.formats;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;

/** Takes bytes of any size without copying them to the heap first. */
public abstract class ByteSink extends OutputStream {
  public abstract void write(MemorySegment bytes) throws IOException;

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    write(MemorySegment.ofArray(bytes).asSlice(offset, length));
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value});
  }
}
