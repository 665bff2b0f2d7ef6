package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A sweep's variants, the best first.
 *
 * @param best null if none is correct
 * @param more the fields that have no component here
 */
public record SweepReport(
    @Nullable Row best,
    List<Row> results,
    List<String> warnings,
    @JsonAnySetter Map<String, Object> more) {
  /**
   * One variant. Its status is {@code ok}, {@code wrong} with a mismatch, or {@code failed} with an
   * error.
   */
  public record Row(
      int index,
      Map<String, Object> variant,
      String status,
      @Nullable Times kernelUs,
      @Nullable String mismatch,
      @Nullable Map<String, Object> error,
      @JsonAnySetter Map<String, Object> more) {}

  /** Returns whether it was stopped before all of its variants had run. */
  public boolean stopped() {
    return Boolean.TRUE.equals(more.get("stopped"));
  }

  /** The device's times, in microseconds. */
  public record Times(double min, double median, double max) {}
}
