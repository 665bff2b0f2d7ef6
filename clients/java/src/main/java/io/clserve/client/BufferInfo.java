package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the server knows of a resident buffer.
 *
 * @param dtype null if it is only bytes
 * @param restorable whether it would come back after a crash
 * @param more the fields that have no component here
 */
public record BufferInfo(
    String id,
    String device,
    long bytes,
    @Nullable DType dtype,
    List<Long> shape,
    boolean restorable,
    @JsonAnySetter Map<String, Object> more) {}
