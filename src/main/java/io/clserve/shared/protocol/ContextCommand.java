package io.clserve.shared.protocol;

import io.clserve.shared.model.KernelInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the server asks of a worker for a remote context. */
public sealed interface ContextCommand {
  /** Gets a {@link ContextReply.RawDevice}. Any worker can answer it. */
  record Describe() implements ContextCommand {}

  /** As {@link Command.Compile}, but the program stays for a {@link Load}, and has no binary. */
  record Build(Command.Compile unit) implements ContextCommand {}

  /** The same for {@link Command.Link}. */
  record Link(Command.Link units) implements ContextCommand {}

  /**
   * Gives a built program a handle, and gets {@link ContextReply.Loaded}.
   *
   * @param binary empty for the program of the {@link Build} or {@link Link} just before, and for
   *     one without kernels
   */
  record Load(long id, Bytes binary, String flags, List<KernelInfo> kernels)
      implements ContextCommand {}

  /**
   * Runs commands in order, and gets {@link ContextReply.Finished} once all have ended.
   *
   * @param profiled the commands whose times are wanted, by index and in order
   * @param input the data of its writes, or null if there is none
   * @param output the room for its reads, or null if they need none
   * @param maxMemoryBytes the most that the context's buffers and images may take
   */
  record Batch(
      List<BatchCommand> commands,
      List<Integer> profiled,
      @Nullable Span input,
      @Nullable Span output,
      long maxMemoryBytes)
      implements ContextCommand {}

  /** Releases all of the context's objects, and gets {@link Reply.Done}. */
  record Close() implements ContextCommand {}
}
