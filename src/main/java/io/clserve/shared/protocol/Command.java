package io.clserve.shared.protocol;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the server asks of a worker. Each gets one {@link Reply}. */
public sealed interface Command {
  Codec<Command> CODEC = new Codec<>(Command.class);

  default boolean hasUsersCode() {
    return this instanceof Load load
        ? !load.program().equals(SelfTest.PROGRAM)
        : this instanceof InContext || (isBuild() && !equals(SelfTest.COMPILE));
  }

  default boolean isBuild() {
    return this instanceof Compile || this instanceof Link;
  }

  /** Lists the platforms and devices of the worker's driver. */
  record Describe() implements Command {}

  /** Creates the context. The {@link Status} page comes with it. */
  record Open(int platform, int device, String expectedName, int maxStdoutBytes, int maxPackedBytes)
      implements Command {}

  /** Runs a tiny kernel and checks its answer. It is compiled unless it has been loaded. */
  record SelfTest() implements Command {
    public static final String PROGRAM = "self-test";
    public static final String SOURCE = "kernel void check(global int* v) { v[0] = v[0] * 3 + 1; }";
    public static final Compile COMPILE = new Compile("", SOURCE, Map.of(), List.of(), "");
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
      implements Command {
    /** How the reply begins if the driver refuses the flags. */
    public static final String BAD_OPTIONS = "The driver does not know one of the options. ";
  }

  /**
   * Compiles each unit by itself, and links them.
   *
   * @param flags the linker's, or null to end before it
   */
  record Link(List<Compile> units, @Nullable String flags) implements Command {}

  record InContext(ContextCommand command) implements Command {}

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

  /** Starts to answer {@link Rescue} on the socket that comes with it. */
  record OpenRescue() implements Command {}

  /**
   * Copies a range of a resident buffer into the memory file that comes with it, while a launch is
   * running. It fails if a guard zone has been written.
   */
  record Rescue(long handle, long offset, long bytes) implements Command {}

  /**
   * Runs a whole execution: uploads, every round of its steps, downloads.
   *
   * @param timed if not, the host's clock may stand in for the device's
   */
  record Run(
      List<Storage> storage,
      List<Operation> steps,
      long rounds,
      @Nullable Condition condition,
      boolean timed)
      implements Command {
    public boolean usesResident() {
      for (Storage each : storage) {
        if (each.usesResident()) {
          return true;
        }
      }
      return false;
    }

    /**
     * Its step, if that is one launch over whole buffers that are transient or only read. Only such
     * a run can be packed. Packed buffers are sub-buffers, of which OpenCL makes no views.
     */
    public Operation.@Nullable Launch plainLaunch() {
      if (rounds != 1
          || condition != null
          || steps.size() != 1
          || storage.isEmpty()
          || !(steps.getFirst() instanceof Operation.Launch launch)
          || launch.size().isEmpty()) {
        return null;
      }
      for (Storage each : storage) {
        if (each.image() != null || (each.usesResident() && !each.isOnlyRead())) {
          return null;
        }
      }
      for (Argument argument : launch.arguments()) {
        if (argument instanceof Argument.Viewed) {
          return null;
        }
      }
      return launch;
    }
  }

  /**
   * Runs several plain launches, each an encoded {@link Run}. After any reply but {@link
   * Reply.Packed}, none has had an effect that lasts.
   */
  record Pack(List<Bytes> runs) implements Command {
    /** The room for their buffers, with guard zones and padding. */
    public static final int MAX_BYTES = 256 << 10;
  }

  /** Goes on with a run that answered {@link Reply.Paused}. */
  record Resume(long run) implements Command {}

  /** Rounds go on while the first {@code bytes} of a storage have a bit of the mask set. */
  record Condition(int storage, int bytes, long mask) {}
}
