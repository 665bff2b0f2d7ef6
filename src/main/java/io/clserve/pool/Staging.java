package io.clserve.pool;

import io.clserve.settings.Settings;
import java.util.List;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * The budgets of shared memory. A request takes one segment for its body and then one for its
 * results. Whoever holds one for results waits for no more memory, so nothing deadlocks.
 */
@Component
public final class Staging {
  private final SharedMemory bodies;
  private final SharedMemory results;
  private final SharedMemory jobResults;

  Staging(Settings settings) {
    long half = settings.limits().stagingBytes() / 2;
    long jobBytes = settings.limits().jobBytes();
    bodies = new SharedMemory(half, settings.tenantShare(half), "staging-memory");
    results = new SharedMemory(half, settings.tenantShare(half), "staging-memory");
    jobResults = new SharedMemory(jobBytes, settings.tenantShare(jobBytes), "job-memory");
  }

  public SharedMemory bodies() {
    return bodies;
  }

  public SharedMemory results() {
    return results;
  }

  public SharedMemory jobResults() {
    return jobResults;
  }

  @Scheduled(fixedDelay = 5000)
  void trim() {
    List.of(bodies, results, jobResults).forEach(SharedMemory::trim);
  }
}
