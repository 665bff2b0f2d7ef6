package io.clserve.server.pool;

import io.clserve.server.process.ExitReason;
import org.jspecify.annotations.Nullable;

/**
 * The event of a worker's ending other than by plan.
 *
 * @param requestId null unless a request was using the worker
 */
public record WorkerEnded(
    String device, long pid, ExitReason exitReason, @Nullable String requestId) {}
