package io.clserve.executions;

import io.clserve.devices.Selector;
import io.clserve.formats.Encoding;
import io.clserve.formats.Value;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request that is well formed. Whether it fits its kernels is not known yet.
 *
 * @param pipeline whether it came with {@code steps}
 * @param files the values that came beside the JSON, as tensors or parts
 * @param condition the buffer whose first element ends the rounds
 * @param outputs null for the default
 */
public record ExecutionRequest(
    @Nullable ProgramChoice program,
    List<Step> steps,
    boolean pipeline,
    Map<String, Value> buffers,
    Map<String, Value> files,
    long repeat,
    @Nullable String condition,
    @Nullable List<String> outputs,
    List<String> keep,
    Encoding encoding,
    Selector device,
    Duration timeout,
    boolean check) {
  boolean hasRounds() {
    return pipeline || repeat != 1 || condition != null;
  }
}
