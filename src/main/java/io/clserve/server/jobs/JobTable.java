package io.clserve.server.jobs;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentPool;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** The jobs that this server holds, within the limits on their number, memory and disk space. */
@Component
final class JobTable {
  private final Limits limits;
  private final long diskShareBytes;
  private final SegmentPool memory;
  private final Map<String, Job> byId = new ConcurrentHashMap<>();

  /**
   * What each job takes on disk. A job is here from before it is written, and so before it is
   * listed.
   */
  @GuardedBy("this")
  private final Map<Job, Long> diskBytes = new HashMap<>();

  /** Why ids of earlier runs that were here are here no more. This run's own need no record. */
  private final Map<String, Problem> gone = new ConcurrentHashMap<>();

  JobTable(Settings settings, MemoryBudgets budgets) {
    this.limits = settings.limits();
    this.diskShareBytes = settings.tenantShare(limits.jobDiskBytes());
    this.memory = budgets.jobResults();
  }

  /** Takes room for a new job, which must then be listed or dropped. */
  synchronized void admit(Job job, long bytes) {
    if (bytes > diskShareBytes) {
      throw Problem.tooLarge(
          "The job's request, at " + bytes + " bytes,", diskShareBytes, "bytes", "job-disk");
    }
    if (diskBytes.keySet().stream().filter(job::isSibling).count() >= limits.jobs()
        && !dropSpent(job.tenant())) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "You have %d jobs, which is the limit (clserve.limits.jobs). Fetch or delete some."
              .formatted(limits.jobs()));
    }
    if (!reserveDisk(job, bytes)) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "The stored jobs leave no room for %d more bytes (clserve.limits.job-disk). Nothing ran. Fetch or delete finished jobs."
              .formatted(bytes));
    }
  }

  void list(Job job) {
    byId.put(job.id(), job);
  }

  /** Says whether a job's files may grow by so much. */
  synchronized boolean reserveDisk(Job job, long bytes) {
    while (bytes > 0 && bytes > freeDiskBytes(job)) {
      if (bytes > diskShareBytes || !dropSpent(job.tenant())) {
        return false;
      }
    }
    diskBytes.merge(job, bytes, Long::sum);
    return true;
  }

  @GuardedBy("this")
  private long freeDiskBytes(Job job) {
    long own =
        diskBytes.entrySet().stream()
            .filter(each -> job.isSibling(each.getKey()))
            .mapToLong(Map.Entry::getValue)
            .sum();
    return Math.min(limits.jobDiskBytes() - diskBytes(), diskShareBytes - own);
  }

  synchronized long diskBytes() {
    return diskBytes.values().stream().mapToLong(Long::longValue).sum();
  }

  /** Counts what a job's files take now, whatever the limit. */
  synchronized void setDiskBytes(Job job, long bytes) {
    diskBytes.put(job, bytes);
  }

  Segment resultSegment(Job job, long bytes) {
    do {
      Optional<Segment> room = memory.tryTake(job.tenant(), bytes);
      if (room.isPresent()) {
        return room.get();
      }
    } while (dropSpent(job.tenant()));
    throw new Problem(
        Code.QUOTA_EXCEEDED,
        "The results that jobs keep leave no room for %d more bytes (clserve.limits.job-memory). Nothing ran. Fetch or delete finished jobs."
            .formatted(bytes));
  }

  /** Drops the tenant's oldest job whose outcome it has had, and says whether there was one. */
  private boolean dropSpent(Tenant tenant) {
    Optional<Job> spent = of(tenant).filter(Job::isSpent).min(Job.OLDEST_FIRST);
    spent.ifPresent(this::drop);
    return spent.isPresent();
  }

  void drop(Job job) {
    if (Ids.isFromEarlierRun(Job.ID_KIND, job.id())) {
      explain(job.id(), notFound(job.id()));
    }
    byId.remove(job.id());
    job.discard();
    synchronized (this) {
      diskBytes.remove(job);
    }
  }

  void explain(String goneId, Problem why) {
    gone.put(goneId, why);
  }

  /** Whether it has the job, or knows that no other server does. */
  boolean knows(String id) {
    return byId.containsKey(id) || gone.containsKey(id) || !Ids.isFromEarlierRun(Job.ID_KIND, id);
  }

  Job find(Tenant tenant, String id) {
    Job job = byId.get(id);
    if (job == null || !job.tenant().equals(tenant)) {
      throw gone.getOrDefault(id, notFound(id));
    }
    return job;
  }

  private static Problem notFound(String id) {
    return new Problem(
        Code.JOB_NOT_FOUND,
        "There is no job %s. It may have been deleted, or have expired (clserve.limits.job-retention)."
            .formatted(Problem.quote(id)));
  }

  Stream<Job> all() {
    return byId.values().stream();
  }

  Stream<Job> of(Tenant tenant) {
    return all().filter(job -> job.tenant().equals(tenant));
  }
}
