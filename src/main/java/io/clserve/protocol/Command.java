package io.clserve.protocol;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the server asks of a worker. Each gets one {@link Reply}. */
public sealed interface Command {
  Codec<Command> CODEC = new Codec<>(Command.class);

  /** Lists the platforms and devices of the worker's driver. */
  record Describe() implements Command {}

  /** Creates the context. The {@link Status} page comes with it. */
  record Open(int platform, int device, String expectedName, int maxStdoutBytes, int maxPackedBytes)
      implements Command {}

  /** Runs a tiny kernel and checks its answer. It is compiled unless it has been loaded. */
  record SelfTest() implements Command {
    public static final String PROGRAM = "self-test";
    public static final String SOURCE = "kernel void check(global int* v) { v[0] = v[0] * 3 + 1; }";
  }

  /** Maps the shared memory that comes with it. */
  record Attach(long segment, long bytes) implements Command {}

  record Detach(long segment) implements Command {}

  /**
   * Compiles.
   *
   * @param defines lines that go before the source
   * @param folders to search for headers, relative to the headers' own
   */
  record Compile(
      String defines,
      String source,
      Map<String, String> headers,
      List<String> folders,
      String flags)
      implements Command {}

  record Load(String program, Bytes binary, String flags) implements Command {}

  record Unload(String program) implements Command {}

  /** Creates a resident buffer of zeros. */
  record Allocate(long handle, long bytes) implements Command {}

  record Free(long handle) implements Command {}

  record Write(long handle, long offset, Span from) implements Command {}

  record Read(long handle, long offset, Span to) implements Command {}

  /** Fills a resident buffer from the memory file that comes with it. */
  record Restore(long handle) implements Command {}

  /** Copies a resident buffer into the memory file that comes with it. */
  record Save(long handle) implements Command {}

  /** Runs a whole execution: uploads, every round of its steps, downloads. */
  record Run(
      List<Storage> storage, List<Operation> steps, long rounds, @Nullable Condition condition)
      implements Command {}

  /** Rounds go on while the first {@code bytes} of a storage have a bit of the mask set. */
  record Condition(int storage, int bytes, long mask) {}
}
