package io.clserve.server.functions;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.Tenant;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A function that is well formed. Whether it builds, and fits its kernels, is not known yet.
 *
 * @param number the version that it states, if any
 * @param share the names of tenants, or a star
 * @param json all of it but its data files. The execution's values lie in it
 * @param bytes what it holds outside the heap
 * @param textBytes about what it holds on the heap
 */
record Definition(
    @Nullable Integer number,
    String description,
    FunctionContract contract,
    List<String> share,
    ExecutionRequest execution,
    MemorySegment json,
    String fingerprint,
    long bytes,
    long textBytes) {
  /** Its execution, with a call's inputs, dimensions and params, and its other fields. */
  ExecutionRequest request(
      Map<String, ArgumentValue> inputs, Map<String, Value> names, FunctionCall call) {
    var files = new LinkedHashMap<>(execution.files());
    files.putAll(inputs);
    return new ExecutionRequest(
        execution.program(),
        execution.steps(),
        execution.pipeline(),
        execution.buffers(),
        files,
        names,
        execution.let(),
        execution.repeat(),
        execution.condition(),
        call.outputs() != null ? call.outputs() : execution.outputs(),
        call.keep(),
        requireNonNullElse(call.encoding(), execution.encoding()),
        requireNonNullElse(call.device(), execution.device()),
        requireNonNullElse(call.timeout(), execution.timeout()),
        requireNonNullElse(call.stopsOnTimeout(), execution.stopsOnTimeout()),
        requireNonNullElse(call.timed(), execution.timed()),
        false);
  }

  boolean isSharedWith(Tenant tenant) {
    return share.contains("*") || share.contains(tenant.name());
  }
}
