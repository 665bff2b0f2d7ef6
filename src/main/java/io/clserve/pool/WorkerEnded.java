package io.clserve.pool;

import org.jspecify.annotations.Nullable;

/**
 * The event of a worker's ending other than by plan.
 *
 * @param requestId null unless a request was using the worker
 */
public record WorkerEnded(String device, long pid, Death death, @Nullable String requestId) {}
