package io.clserve.shared.protocol;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A worker's answer to a {@link ContextCommand}. */
public sealed interface ContextReply {
  /**
   * A device in its driver's own terms.
   *
   * @param info the answer to each query, by the query's number
   */
  record RawDevice(Map<String, Bytes> info, List<ImageFormats> imageFormats)
      implements ContextReply {}

  record ImageFormats(int type, int flags, List<BatchCommand.ChannelFormat> formats) {}

  /** What the driver says of a program's kernels beyond their signatures, in the same order. */
  record Loaded(List<KernelTraits> kernels) implements ContextReply {}

  /**
   * A kernel's attributes, and its parameters' qualifiers.
   *
   * @param qualifiers null if its binary has no argument info
   */
  record KernelTraits(String attributes, @Nullable List<Qualifiers> qualifiers) {}

  record Qualifiers(long access, long type) {}

  /** A program that was not loaded, with OpenCL's error code. */
  record Refused(int status, String message) implements ContextReply {}

  /**
   * The end of a batch.
   *
   * @param times for each profiled command, its index and OpenCL's four times
   * @param memoryBytes what the context's buffers and images take now
   */
  record Finished(
      List<Failure> failures,
      List<List<Long>> times,
      String stdout,
      boolean stdoutCut,
      long memoryBytes)
      implements ContextReply {}

  /** A command that failed, by its index and with OpenCL's error code. */
  record Failure(int command, int status, String message) {}
}
