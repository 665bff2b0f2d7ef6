package io.clserve.server.executions;

import io.clserve.shared.model.Code;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The event of an execution's end.
 *
 * @param failure null if it succeeded
 * @param timing null unless it succeeded
 */
public record ExecutionEnded(
    String device, @Nullable Code failure, Duration total, @Nullable Timing timing) {}
