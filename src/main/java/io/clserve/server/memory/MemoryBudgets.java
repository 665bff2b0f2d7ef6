package io.clserve.server.memory;

import io.clserve.server.settings.Settings;
import java.util.List;
import java.util.Map;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * The pools of shared memory, and the heap's budget for requests. A request takes one segment for
 * its body, and then one for its results.
 */
@Component
public final class MemoryBudgets {
  private final SegmentPool bodies;
  private final SegmentPool results;
  private final SegmentPool jobResults;
  private final Budget text;

  MemoryBudgets(Settings settings) {
    long half = settings.limits().stagingBytes() / 2;
    bodies = new SegmentPool(new Budget(half, settings, "staging-memory"));
    results = new SegmentPool(new Budget(half, settings, "staging-memory"));
    jobResults = new SegmentPool(new Budget(settings.limits().jobBytes(), settings, "job-memory"));
    text = new Budget(settings.limits().textBytes(), settings, "text-memory");
  }

  public SegmentPool bodies() {
    return bodies;
  }

  public SegmentPool results() {
    return results;
  }

  public SegmentPool jobResults() {
    return jobResults;
  }

  public Budget text() {
    return text;
  }

  /** What is reserved, by its use. */
  public Map<String, Long> heldBytes() {
    return Map.of(
        "bodies",
        bodies.budget().heldBytes(),
        "results",
        results.budget().heldBytes(),
        "jobs",
        jobResults.budget().heldBytes());
  }

  @Scheduled(fixedDelay = 5000)
  void trim() {
    List.of(bodies, results, jobResults).forEach(SegmentPool::trim);
  }
}
