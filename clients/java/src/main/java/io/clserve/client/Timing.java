package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where an execution's time went, in microseconds.
 *
 * @param kernelUs null if the request had {@code timing} false
 * @param steps a pipeline's steps
 * @param more the fields that have no component here
 */
public record Timing(
    long queueUs,
    long buildUs,
    long uploadUs,
    @Nullable Long kernelUs,
    long downloadUs,
    long totalUs,
    List<Map<String, Object>> steps,
    @JsonAnySetter Map<String, Object> more) {}
