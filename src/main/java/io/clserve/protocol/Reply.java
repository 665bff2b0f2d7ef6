package io.clserve.protocol;

import io.clserve.model.KernelInfo;
import io.clserve.model.PlatformInfo;
import java.util.List;

/** A worker's answer to a {@link Command}. */
public sealed interface Reply {
  Codec<Reply> CODEC = new Codec<>(Reply.class);

  record Done() implements Reply {}

  record Platforms(List<PlatformInfo> platforms) implements Reply {}

  record Compiled(Bytes binary, String log, List<KernelInfo> kernels) implements Reply {}

  /**
   * The end of a run.
   *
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
      List<Integer> overrun)
      implements Reply {}

  /**
   * A command that failed.
   *
   * @param index the step or storage at fault, or -1
   */
  record Failed(Fault fault, String message, int index) implements Reply {}

  /** Why a command failed. */
  enum Fault {
    /** The compiler refused the source; the message is its log. */
    BUILD,
    /** The driver refused a step's work size. */
    WORK_SIZE,
    /** The driver refused one of a step's arguments. */
    ARGUMENT,
    /** The device has no such image format. */
    IMAGE_FORMAT,
    DEVICE_FULL,
    /** The run ended early because the server asked. */
    STOPPED,
    /** The machine is at fault, not the caller. The worker must be replaced. */
    HOST,
    /** The driver can no longer be trusted. The worker must be replaced. */
    BROKEN
  }
}
