package io.clserve.server.sensors;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/** A device at one moment. What its driver does not report is null. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Readings(
    @Nullable Double utilizationRatio,
    @Nullable Long memoryTotalBytes,
    @Nullable Long memoryUsedBytes,
    @Nullable Long memoryFreeBytes,
    @Nullable Double temperatureCelsius,
    @Nullable Double powerWatts) {
  public static final Readings NONE = new Readings(null, null, null, null, null, null);

  /** Turns a driver's count of some fraction of a unit into that unit. */
  static @Nullable Double scaled(@Nullable Long count, double perUnit) {
    return count == null ? null : count / perUnit;
  }
}
