package io.clserve.server.jobs;

import static java.util.Objects.requireNonNull;

import io.clserve.server.executions.Task;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.memory.SegmentPool;
import io.clserve.server.pool.Caller;
import io.clserve.server.requests.Body;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Accepts jobs, stores them, and takes over those that an earlier server left. */
@Component
public final class Jobs {
  private static final Logger LOG = LoggerFactory.getLogger(Jobs.class);
  private static final Duration CANCEL_WAIT = Duration.ofSeconds(10);
  private static final Duration RESUME_WAIT = Duration.ofSeconds(30);

  /**
   * A request that is to become a job.
   *
   * @param callKey with one, the job's id shows that it is that key's
   */
  public record Request(
      JobSubject subject,
      Body body,
      @Nullable String callKey,
      @Nullable Idempotency idempotency,
      Function<Caller, Task> accept) {}

  private final JobTable table;
  private final JobFolders folders;
  private final JobRunner runner;
  private final SegmentPool results;
  private final Duration retention;

  Jobs(JobTable table, JobFolders folders, JobRunner runner, MemoryBudgets budgets, Limits limits) {
    this.table = table;
    this.folders = folders;
    this.runner = runner;
    this.results = budgets.results();
    this.retention = limits.jobRetention();
    adopt();
  }

  /** When this returns, the job is on disk. */
  public Job submit(Caller caller, Request request) {
    // A job waits behind others of any length. The quota on jobs bounds how many do.
    Task task = request.accept.apply(caller.withoutDeadline());
    Job job;
    try {
      job = store(headerOf(caller, request, task), request.body);
    } catch (RuntimeException e) {
      task.close();
      throw e;
    }
    runner.start(job, task);
    table.list(job);
    return job;
  }

  private static JobHeader headerOf(Caller caller, Request request, Task task) {
    return new JobHeader(
        JobHeader.FORMAT,
        request.callKey == null ? Ids.next(Job.ID_KIND) : Ids.nextFor(Job.ID_KIND, request.callKey),
        caller.tenant(),
        request.subject,
        request.body.kind() == Body.Kind.SAFETENSORS,
        task.total(),
        Instant.now(),
        caller.requestId(),
        request.idempotency);
  }

  private Job store(JobHeader header, Body body) {
    Job job = null;
    try {
      JobFiles files = folders.filesFor(header.id());
      job = new Job(header, files);
      List<MemorySegment> frames = files == null ? List.of() : JobFiles.requestFrames(header, body);
      table.admit(job, Frames.fileBytes(frames));
      if (files != null) {
        files.writeRequest(frames);
      }
      return job;
    } catch (IOException e) {
      Optional.ofNullable(job).ifPresent(table::drop);
      LOG.error("A job cannot be stored: {}", e.toString());
      throw new Problem(
          Code.REPLICA_UNAVAILABLE,
          "The server cannot store the job in its data folder, whose disk may be full. Nothing ran."
              + " Try again, or send it without 'Prefer: respond-async'.");
    }
  }

  /** Takes over the jobs of the servers on this data folder that have ended. */
  public synchronized void adopt() {
    if (runner.isLeaving()) {
      return;
    }
    List<Job> adopted =
        folders.adopt().stream()
            .flatMap(files -> open(files).stream())
            .sorted(Job.OLDEST_FIRST)
            .toList();
    for (Job job : adopted) {
      JobFiles files = requireNonNull(job.files);
      table.setDiskBytes(job, files.bytes());
      if (job.state() == Job.State.QUEUED) {
        runner.resume(job, files);
      }
      table.list(job);
    }
    if (!adopted.isEmpty()) {
      LOG.info("Stored jobs taken over: {}", adopted.size());
    }
  }

  private Optional<Job> open(JobFiles files) {
    try {
      return Optional.of(Job.of(files.open(), files));
    } catch (NoSuchFileException _) {
      // Its removal was cut short.
      files.remove();
    } catch (IOException e) {
      table.explain(files.id, Job.unreadable(files.id, e));
      // After another fault, a later start may be able to read it.
      if (e instanceof Frames.Damaged) {
        files.remove();
      }
    }
    return Optional.empty();
  }

  /** Whether this server answers for the id: it has the job, or knows that no other does. */
  public boolean knows(String id) {
    if (table.knows(id)) {
      return true;
    }
    synchronized (this) {
      if (folders.isElsewhere(id)) {
        adopt();
      }
    }
    return table.knows(id);
  }

  public Job find(Tenant tenant, String id) {
    if (knows(id)) {
      return table.find(tenant, id);
    }
    throw folders.isElsewhere(id)
        ? new Problem(
            Code.REPLICA_UNAVAILABLE,
            "Another server on this data folder holds job %s. Ask that one, or try again when it has stopped."
                .formatted(id))
        : new Problem(
            Code.JOB_LOST,
            "Job %s is lost: the server that held it has restarted or is gone, and no data folder here has it. It may also have been deleted, or have expired. Submit it again."
                .formatted(id));
  }

  /**
   * The result, which the caller must close, or else what the direct call would have thrown.
   *
   * @param partial whether to give what a sweep has found without finishing
   */
  public TaskResult result(Job job, boolean partial) throws InterruptedException {
    Task task = partial ? job.awaitTask(RESUME_WAIT) : null;
    Optional<TaskResult> soFar = task == null ? Optional.empty() : task.partial(runner.sinkOf(job));
    if (soFar.isPresent()) {
      return soFar.get();
    }
    TaskResult held = job.result(partial);
    try {
      return held != null ? held : requireNonNull(job.files).readResult(results);
    } catch (IOException e) {
      throw Job.unreadable(job.id(), e);
    }
  }

  public List<Job> list(Tenant tenant) {
    return table.of(tenant).sorted(Job.OLDEST_FIRST).toList();
  }

  public long count(Job.State state) {
    return table.all().filter(job -> job.state() == state).count();
  }

  public long diskBytes() {
    return table.diskBytes();
  }

  /** Cancels a job that has not ended, and waits for that. One that has ended is removed. */
  public void delete(Tenant tenant, String id) throws InterruptedException {
    Job job = find(tenant, id);
    if (job.cancel()) {
      job.awaitEnd(CANCEL_WAIT);
    } else {
      table.drop(job);
    }
  }

  @Scheduled(fixedDelay = 1000)
  void expire() {
    Instant oldest = Instant.now().minus(retention);
    table.all().filter(job -> job.endedBefore(oldest)).forEach(table::drop);
    folders.removeEmpty();
  }
}
