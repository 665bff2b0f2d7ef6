package io.clserve.worker;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.linux.Libc;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Collects what kernels print. Drivers write that to standard output, which is turned into a pipe
 * to here.
 */
final class Printed {
  private static final int STANDARD_OUTPUT = 1;
  private static final int F_SETFL = 4;
  private static final int O_NONBLOCK = 0x800;

  record Text(String text, boolean cut) {}

  private final int maxBytes;
  private final int pipe;
  private final MemorySegment chunk = Arena.global().allocate(64 << 10, 8);
  private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
  private boolean cut;

  Printed(int maxBytes) {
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
      var text = new Text(kept.toString(UTF_8), cut);
      kept.reset();
      cut = false;
      return text;
    }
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
