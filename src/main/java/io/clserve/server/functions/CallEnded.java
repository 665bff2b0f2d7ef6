package io.clserve.server.functions;

import io.clserve.shared.model.Code;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The event of a call's end.
 *
 * @param failure null if it succeeded
 */
public record CallEnded(FunctionVersion version, @Nullable Code failure, Duration total) {}
