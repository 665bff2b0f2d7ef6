package io.clserve.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.Reader;

/** Drains a process's output and keeps its end, to explain a failed start. */
final class OutputTail {
  private static final int MAX_CHARS = 600;

  private final Thread reader;
  private volatile String tail = "";

  OutputTail(Process process) {
    reader =
        Thread.ofPlatform()
            .daemon()
            .name("worker-output")
            .start(() -> drain(process.inputReader(UTF_8)));
  }

  private void drain(Reader output) {
    var chunk = new char[MAX_CHARS];
    try (output) {
      String kept = "";
      for (int count = output.read(chunk); count > 0; count = output.read(chunk)) {
        kept += new String(chunk, 0, count);
        kept = kept.substring(Math.max(0, kept.length() - MAX_CHARS));
        tail = kept;
      }
    } catch (IOException _) {
      // The process has ended.
    }
  }

  /** The last words of a process that has ended, on one line. */
  String text() throws InterruptedException {
    reader.join(200);
    return tail.replaceAll("[\\s\\p{Cntrl}]+", " ").strip();
  }
}
