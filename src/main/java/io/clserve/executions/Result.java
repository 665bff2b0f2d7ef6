package io.clserve.executions;

import io.clserve.buffers.ResidentBuffer;
import io.clserve.formats.Encoding;
import io.clserve.formats.Tensor;
import io.clserve.model.Finding;
import io.clserve.pool.Segment;
import io.clserve.programs.Builds;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an execution gave. Its tensors lie in the segment, and so are valid until it is closed.
 *
 * @param program null if no step launched a kernel
 * @param findings null unless it was a check
 * @param rounds null unless the request had rounds
 */
public record Result(
    Map<String, Tensor> outputs,
    Map<String, ResidentBuffer> kept,
    Encoding encoding,
    String device,
    @Nullable String program,
    Builds.Origin cache,
    String stdout,
    List<String> warnings,
    @Nullable List<Finding> findings,
    @Nullable Long rounds,
    Timing timing,
    Segment segment)
    implements Outcome {}
