package io.clserve.client;

import org.jspecify.annotations.Nullable;

/**
 * A fault that the simulator saw.
 *
 * @param line 0 if it is not known
 * @param count its repeats at that place
 */
public record Finding(
    String kind,
    @Nullable String kernel,
    String file,
    int line,
    int column,
    String message,
    long count) {}
