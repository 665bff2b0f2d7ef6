package io.clserve.executions;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Where an execution's time went. Upload, kernel and download are the device's own times.
 *
 * @param stepNanos each step's time over all rounds, for a pipeline; else empty
 */
public record Timing(
    long queueNanos,
    long buildNanos,
    long uploadNanos,
    long kernelNanos,
    long downloadNanos,
    long totalNanos,
    List<Long> stepNanos) {
  /** The phases by name, in order, without the total. */
  public Map<String, Long> phases() {
    var phases = new LinkedHashMap<String, Long>();
    phases.put("queue", queueNanos);
    phases.put("build", buildNanos);
    phases.put("upload", uploadNanos);
    phases.put("kernel", kernelNanos);
    phases.put("download", downloadNanos);
    return phases;
  }
}
