package io.clserve.shared.model;

import org.jspecify.annotations.Nullable;

/**
 * A fault that the simulator saw in a kernel, with its repeats at the same place.
 *
 * @param file {@code source}, or a header's name
 * @param line 0 if it is not known
 * @param message describes the first case
 */
public record Finding(
    String kind,
    @Nullable String kernel,
    String file,
    int line,
    int column,
    String message,
    long count) {}
