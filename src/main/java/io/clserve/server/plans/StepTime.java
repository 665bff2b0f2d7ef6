package io.clserve.server.plans;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A step's time on the device over all rounds. A loop's is that of its steps.
 *
 * @param rounds null unless it is a loop
 */
public record StepTime(long nanos, @Nullable Long rounds, List<StepTime> steps) {}
