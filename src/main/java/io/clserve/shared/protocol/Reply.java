package io.clserve.shared.protocol;

import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.PlatformInfo;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A worker's answer to a {@link Command}. */
public sealed interface Reply {
  Codec<Reply> CODEC = new Codec<>(Reply.class);

  record Done() implements Reply {}

  record OfContext(ContextReply reply) implements Reply {}

  /**
   * What a driver offers.
   *
   * @param loadError what the dynamic linker said, if the driver did not load
   */
  record Platforms(List<PlatformInfo> platforms, @Nullable String loadError) implements Reply {}

  record Compiled(Bytes binary, String log, List<KernelInfo> kernels) implements Reply {}

  /**
   * The end of a run.
   *
   * @param rounds those of the run, or if it has just one, of its last outermost loop
   * @param overrun the storage whose guard zone was written
   */
  record Ran(
      long uploadNanos,
      long kernelNanos,
      long downloadNanos,
      List<Long> stepNanos,
      long rounds,
      String stdout,
      boolean stdoutCut,
      List<Integer> overrun,
      Flow flow)
      implements Reply {
    public long deviceNanos() {
      return uploadNanos + kernelNanos + downloadNanos;
    }
  }

  /** The end of each run of a {@link Command.Pack}. */
  record Packed(List<Ran> runs) implements Reply {}

  /** A pack's answers cannot be trusted. None of its runs has had an effect that lasts. */
  record PackRejected() implements Reply {}

  /**
   * A run has ended so many steps, has left the device idle for other commands, and waits for
   * {@link Command.Resume}.
   */
  record Paused(long run, long steps) implements Reply {}

  /**
   * The way that a run took through its steps.
   *
   * @param steps how many it took, loops aside
   * @param loopRounds for each step that is a loop, its rounds in all; 0 for the others
   * @param reachedMax the {@code while} steps that ended with their condition still true
   * @param origins for each place, where its storage was at the start; empty if no step swaps
   * @param unreached if it stopped, the first step that had no turn, or the number of steps
   */
  record Flow(
      long steps,
      List<Long> loopRounds,
      List<Integer> reachedMax,
      List<Integer> origins,
      Ending ending,
      int unreached) {
    public static final Flow ONE_LAUNCH =
        new Flow(1, List.of(0L), List.of(), List.of(), Ending.COMPLETE, 1);
  }

  /** How far a run went. */
  enum Ending {
    COMPLETE,
    /** It was asked to stop, and did so between two outermost rounds. */
    STOPPED,
    /** It ended inside a round, and has downloaded nothing. */
    ABORTED
  }

  /**
   * A command that failed.
   *
   * @param index the step or storage at fault, or -1
   * @param variables the loop variables' values in the round that failed
   */
  record Failed(
      Fault fault,
      String message,
      int index,
      @Nullable String argument,
      Map<String, Long> variables)
      implements Reply {
    public Failed(Fault fault, String message, int index) {
      this(fault, message, index, null, Map.of());
    }
  }

  /** Why a command failed. */
  enum Fault {
    /** The compiler refused the source; the message is its log. */
    BUILD,
    /** The driver refused a step's work size. */
    WORK_SIZE,
    /** The driver refused one of a step's arguments. */
    ARGUMENT,
    /** A step's computed work size breaks its rules. The message is for the caller. */
    INVALID_WORK_SIZE,
    /** A step's view or other computed value is wrong. The message is for the caller. */
    INVALID_ARGUMENT,
    /** The device has no such image format. */
    IMAGE_FORMAT,
    DEVICE_FULL,
    /** The server's own word for a run that went over its time, and whose worker lives. */
    TIMEOUT,
    /** The machine is at fault, not the caller. The worker must be replaced. */
    HOST,
    /** The driver can no longer be trusted. The worker must be replaced. */
    BROKEN
  }
}
