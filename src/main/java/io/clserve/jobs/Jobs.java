package io.clserve.jobs;

import io.clserve.executions.Delivery;
import io.clserve.executions.Outcome;
import io.clserve.executions.Work;
import io.clserve.model.Code;
import io.clserve.model.Ids;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import io.clserve.pool.Caller;
import io.clserve.pool.Drain;
import io.clserve.pool.Segment;
import io.clserve.pool.SharedMemory;
import io.clserve.pool.Staging;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Starts jobs, and keeps their results for a time and within a budget. */
@Component
public final class Jobs {
  private static final Logger LOG = LoggerFactory.getLogger(Jobs.class);

  /** A job waits its turn behind others of any length. The quota on jobs bounds how many do. */
  private static final Duration PATIENCE = Duration.ofDays(365);

  private static final Duration CANCEL_WAIT = Duration.ofSeconds(10);

  private final SharedMemory memory;
  private final Drain drain;
  private final Limits limits;
  private final Map<String, Job> byId = new ConcurrentHashMap<>();

  Jobs(Staging staging, Drain drain, Settings settings) {

    this.memory = staging.jobResults();
    this.drain = drain;
    this.limits = settings.limits();
  }

  public synchronized Job submit(Caller caller, boolean binary, Function<Caller, Work> accept) {
    Tenant tenant = caller.tenant();
    if (own(tenant).count() >= limits.jobs() && !dropSpent(tenant)) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "You have %d jobs, which is the limit (clserve.limits.jobs). Fetch or delete some."
              .formatted(limits.jobs()));
    }
    Work work = accept.apply(caller.withPatience(PATIENCE));
    var job = new Job(tenant, binary, work.total());
    drain.extend();
    job.start(() -> run(job, work));
    byId.put(job.id(), job);
    return job;
  }

  private void run(Job job, Work work) {
    Outcome result = null;
    Problem error = null;
    try (work) {
      result =
          work.run(
              new Delivery() {
                @Override
                public Segment room(long bytes) throws InterruptedException {
                  return roomFor(job, bytes);
                }

                @Override
                public void progress(long done, long total) {
                  job.progress(done, total);
                }
              });
    } catch (InterruptedException _) {
      // Cancelled.
    } catch (Problem problem) {
      error = problem;
    } catch (RuntimeException | OutOfMemoryError e) {
      LOG.error("Job {} failed", job.id(), e);
      error = Problem.internal();
    } finally {
      job.end(result, error);
      drain.leaveResult();
    }
  }

  private Segment roomFor(Job job, long bytes) throws InterruptedException {
    do {
      Optional<Segment> room = memory.tryTake(job.tenant, bytes, Duration.ZERO);
      if (room.isPresent()) {
        return room.get();
      }
    } while (dropSpent(job.tenant));
    throw new Problem(
        Code.QUOTA_EXCEEDED,
        "The results that jobs keep leave no room for %d more bytes (clserve.limits.job-memory). Nothing ran. Fetch or delete finished jobs."
            .formatted(bytes));
  }

  /** Drops the tenant's oldest job whose outcome it has had, and says whether there was one. */
  private boolean dropSpent(Tenant tenant) {
    Optional<Job> spent =
        own(tenant).filter(Job::isSpent).min(Comparator.comparing(job -> job.createdAt));
    spent.ifPresent(this::drop);
    return spent.isPresent();
  }

  private void drop(Job job) {
    byId.remove(job.id());
    job.discard();
  }

  public Job find(Tenant tenant, String id) {
    Job job = byId.get(id);
    if (job != null && job.tenant.equals(tenant)) {
      return job;
    }
    if (Ids.isFromEarlierRun(Job.ID_KIND, id)) {
      throw new Problem(
          Code.JOB_LOST,
          "Job %s is lost: the server that held it has restarted or is gone. Submit it again."
              .formatted(id));
    }
    throw new Problem(
        Code.JOB_NOT_FOUND,
        "There is no job %s. It may have been deleted, or have expired (clserve.limits.job-retention)."
            .formatted(Problem.quote(id)));
  }

  public List<Job> list(Tenant tenant) {
    return own(tenant).sorted(Comparator.comparing(job -> job.createdAt)).toList();
  }

  private Stream<Job> own(Tenant tenant) {
    return byId.values().stream().filter(job -> job.tenant.equals(tenant));
  }

  public long count(Job.State state) {
    return byId.values().stream().filter(job -> job.state() == state).count();
  }

  /** Cancels a job that has not ended, and waits for that. One that has ended is removed. */
  public void delete(Tenant tenant, String id) throws InterruptedException {
    Job job = find(tenant, id);
    if (job.cancel()) {
      job.awaitEnd(CANCEL_WAIT);
    } else {
      drop(job);
    }
  }

  @Scheduled(fixedDelay = 1000)
  void expire() {
    Instant oldest = Instant.now().minus(limits.jobRetention());
    byId.values().stream().filter(job -> job.endedBefore(oldest)).forEach(this::drop);
  }
}
