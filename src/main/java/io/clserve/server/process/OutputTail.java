package io.clserve.server.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.Reader;
import java.time.Duration;
import java.util.function.Consumer;

/** Drains a process's output and keeps its end, to explain a failed start. */
final class OutputTail {
  private static final int MAX_CHARS = 600;

  private final Thread reader;
  private volatile String tail = "";
  private volatile Consumer<String> listener = _ -> {};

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
        String piece = new String(chunk, 0, count);
        listener.accept(piece);
        kept += piece;
        kept = kept.substring(Math.max(0, kept.length() - MAX_CHARS));
        tail = kept;
      }
    } catch (IOException _) {
      // The process has ended.
    }
  }

  void listen(Consumer<String> pieces) {
    listener = pieces;
  }

  void awaitEnd(Duration most) throws InterruptedException {
    var _ = reader.join(most);
  }

  /** The last words of a process that has ended, on one line. */
  String text() throws InterruptedException {
    reader.join(200);
    return tail.replaceAll("[\\s\\p{Cntrl}]+", " ").strip();
  }
}
