package io.clserve.server.executions;

import io.clserve.server.plans.StepTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where an execution's time went. Upload, kernel and download are the device's own times.
 *
 * @param kernelNanos null if the request did not want it
 * @param steps each step's time over all rounds, for a pipeline; else empty
 */
public record Timing(
    long queueNanos,
    long buildNanos,
    long uploadNanos,
    @Nullable Long kernelNanos,
    long downloadNanos,
    long totalNanos,
    List<StepTime> steps) {
  /** The phases by name, in order, without the total. */
  public Map<String, Long> phases() {
    var phases = new LinkedHashMap<String, Long>();
    phases.put("queue", queueNanos);
    phases.put("build", buildNanos);
    phases.put("upload", uploadNanos);
    if (kernelNanos != null) {
      phases.put("kernel", kernelNanos);
    }
    phases.put("download", downloadNanos);
    return phases;
  }
}
