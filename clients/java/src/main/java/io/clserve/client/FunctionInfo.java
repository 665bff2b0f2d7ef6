package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A published function and its contract.
 *
 * @param more the fields that have no component here
 */
public record FunctionInfo(
    String name,
    int version,
    List<Integer> versions,
    @Nullable String description,
    Map<String, Object> inputs,
    Map<String, Object> params,
    Map<String, Object> outputs,
    @JsonAnySetter Map<String, Object> more) {}
