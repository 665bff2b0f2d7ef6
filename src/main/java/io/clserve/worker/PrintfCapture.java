package io.clserve.worker;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.shared.linux.Libc;
import io.clserve.shared.protocol.Bytes;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Collects what kernels print. Drivers write that to standard output, which is turned into a pipe
 * to here.
 */
final class PrintfCapture {
  private static final int STANDARD_OUTPUT = 1;
  private static final int F_SETFL = 4;
  private static final int O_NONBLOCK = 0x800;

  record Text(Bytes bytes, boolean cut) {
    String text() {
      return new String(bytes.array(), UTF_8);
    }
  }

  private final int maxBytes;
  private final int pipe;
  private final MemorySegment chunk = Arena.global().allocate(64 << 10, 8);
  private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
  private boolean cut;

  PrintfCapture(int maxBytes) {
    this.maxBytes = maxBytes;
    Libc.call("pipe", chunk.address());
    pipe = chunk.get(JAVA_INT, 0);
    Libc.call("dup2", chunk.get(JAVA_INT, Integer.BYTES), STANDARD_OUTPUT);
    Libc.call("fcntl", pipe, F_SETFL, O_NONBLOCK);
    Thread.ofPlatform()
        .daemon()
        .name("printf")
        .start(
            () -> {
              while (Libc.awaitReadable(pipe, -1)) {
                drain();
              }
            });
  }

  /** What was printed since the last call. The queue must have finished. */
  Text take() {
    Libc.attempt("fflush", 0);
    synchronized (this) {
      drain();
      var text = new Text(new Bytes(kept.toByteArray()), cut);
      kept.reset();
      cut = false;
      return text;
    }
  }

  /** Makes what a paused run had printed the start of the next text. */
  synchronized void putBack(Text text) {
    kept.reset();
    kept.writeBytes(text.bytes.array());
    cut = text.cut;
  }

  private synchronized void drain() {
    long count;
    while ((count = Libc.attempt("read", pipe, chunk.address(), chunk.byteSize())) > 0) {
      long taken = Math.min(count, maxBytes - kept.size());
      kept.writeBytes(chunk.asSlice(0, taken).toArray(JAVA_BYTE));
      cut |= taken < count;
    }
  }
}
