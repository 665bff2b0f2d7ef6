package io.clserve.server.executions;

import io.clserve.server.formats.Encoding;
import io.clserve.server.formats.Layout;
import io.clserve.server.formats.Tensor;
import io.clserve.server.memory.Segment;
import io.clserve.server.programs.Builds;
import io.clserve.shared.model.Finding;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an execution gave. Its tensors lie in the segment, and so are valid until it is closed.
 *
 * @param program null if no step launched a kernel
 * @param findings null unless it was a check
 * @param rounds null unless the request had rounds, or was stopped
 * @param stopped whether it left out rounds or steps because it was asked to
 */
public record Result(
    Map<String, Tensor> outputs,
    Map<String, Kept> kept,
    Encoding encoding,
    String device,
    @Nullable String program,
    Builds.Origin cache,
    String stdout,
    List<String> warnings,
    @Nullable List<Finding> findings,
    @Nullable Long rounds,
    boolean stopped,
    Timing timing,
    Segment segment,
    @Nullable FunctionName function)
    implements TaskResult {
  /** An output that was left on the device, as a resident buffer. */
  public record Kept(String id, @Nullable Layout layout, long bytes) {}

  /** The function that was called, by its caller's name for it. */
  public record FunctionName(String name, int version) {}

  /** The same as the result of a call, whose caller may not be told the program's id. */
  public Result of(FunctionName called, boolean withProgram) {
    return new Result(
        outputs,
        kept,
        encoding,
        device,
        withProgram ? program : null,
        cache,
        stdout,
        warnings,
        findings,
        rounds,
        stopped,
        timing,
        segment,
        called);
  }
}
