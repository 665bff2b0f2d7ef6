package io.clserve.server.jobs;

import io.clserve.server.executions.Task;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.jobs.JobFiles.Mark;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task in the background, and then its outcome. */
public final class Job {
  private static final Logger LOG = LoggerFactory.getLogger(Job.class);
  static final String ID_KIND = "job";
  static final Comparator<Job> OLDEST_FIRST = Comparator.comparing(job -> job.header.createdAt());

  /** Where a job stands. */
  public enum State {
    QUEUED,
    RUNNING,
    SUCCEEDED,
    FAILED,
    CANCELLED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** In steps over all rounds, or in a sweep's variants. */
  public record Progress(long done, long total) {}

  /**
   * What a caller is told of it.
   *
   * @param stored whether it would be the same after a restart, or go on
   */
  public record Description(
      String id,
      State state,
      Progress progress,
      @Nullable Map<String, Object> error,
      Instant createdAt,
      JobSubject.Kind kind,
      @Nullable String label,
      @Nullable Instant startedAt,
      @Nullable Instant endedAt,
      boolean stopRequested,
      boolean stored) {}

  final JobHeader header;

  /** Null if the server keeps jobs in memory only. */
  final @Nullable JobFiles files;

  /** Opens when it has its task, which after a restart takes a moment, or will get none. */
  private final CountDownLatch begun = new CountDownLatch(1);

  /** Opens when this server does no more for it. */
  private final CountDownLatch settled = new CountDownLatch(1);

  private Progress progress;
  private @Nullable Instant startedAt;
  private @Nullable JobEnd end;
  private @Nullable Thread thread;
  private @Nullable Task task;

  /**
   * What it gave, or what it had found when it was cancelled or failed. After a restart, only the
   * files have it.
   */
  private @Nullable TaskResult result;

  private boolean isConcluded;
  private boolean isStored;
  private boolean stopRequested;
  private boolean fetched;
  private boolean isDiscarded;

  Job(JobHeader header, @Nullable JobFiles files) {
    this.header = header;
    this.files = files;
    this.progress = new Progress(0, header.total());
    this.isStored = files != null;
  }

  /** One that an earlier server stored. */
  static Job of(JobFiles.Summary stored, JobFiles files) {
    var job = new Job(stored.header(), files);
    job.stopRequested = files.has(Mark.STOP);
    job.fetched = files.has(Mark.FETCHED);
    if (stored.end() != null) {
      job.end(stored.end(), true);
    } else {
      long total = stored.header().total();
      job.progress = new Progress(Math.min(files.readCheckpoints().size(), total), total);
    }
    return job;
  }

  /** Logs why a job's files cannot be read, and gives what its caller is told. */
  static Problem unreadable(String id, IOException cause) {
    LOG.warn("The files of job {} cannot be read: {}", id, cause.toString());
    return new Problem(
        Code.JOB_LOST,
        "Job %s is lost: its file in the server's data folder is damaged or cannot be read. Submit it again."
            .formatted(id));
  }

  public String id() {
    return header.id();
  }

  Tenant tenant() {
    return header.tenant();
  }

  boolean isSibling(Job other) {
    return tenant().equals(other.tenant());
  }

  /** Whether it came as safetensors, and so answers in that by default. */
  public boolean isBinary() {
    return header.binary();
  }

  synchronized State state() {
    return end != null ? end.state() : startedAt != null ? State.RUNNING : State.QUEUED;
  }

  void mark(Mark mark, boolean isSet) {
    if (files != null) {
      files.mark(mark, isSet);
    }
  }

  synchronized void start(Runnable work) {
    thread = Thread.startVirtualThread(work);
  }

  synchronized void begin(Task task) {
    this.task = task;
    begun.countDown();
    if (stopRequested) {
      task.stop();
    }
  }

  synchronized void progress(long done, long total) {
    if (startedAt == null) {
      startedAt = Instant.now();
    }
    progress = new Progress(done, total);
  }

  /** Null once it has run, or if it is still not accepted again after a restart. */
  @Nullable Task awaitTask(Duration most) throws InterruptedException {
    var _ = begun.await(most.toNanos(), TimeUnit.NANOSECONDS);
    synchronized (this) {
      return task;
    }
  }

  /** Takes over from the task, before that is closed. */
  synchronized void keep(@Nullable TaskResult result) {
    this.result = result;
    task = null;
  }

  /**
   * Decides how it ends, which callers learn only when that is stored. With neither success nor an
   * error, it was cancelled. Its own thread calls this, and is not interrupted from here on.
   */
  synchronized JobEnd conclude(boolean succeeded, @Nullable Problem error) {
    isConcluded = true;
    var _ = Thread.interrupted();
    return new JobEnd(
        succeeded ? State.SUCCEEDED : error != null ? State.FAILED : State.CANCELLED,
        progress,
        error == null ? null : error.body(),
        startedAt,
        Instant.now(),
        stopRequested,
        result != null);
  }

  synchronized void end(JobEnd end, boolean isStored) {
    this.end = end;
    this.isStored = isStored;
    progress = end.progress();
    startedAt = end.startedAt();
    stopRequested = end.stopRequested();
    settle();
  }

  /** Leaves it to the next server. */
  synchronized void suspend() {
    startedAt = null;
    settle();
  }

  private void settle() {
    thread = null;
    begun.countDown();
    settled.countDown();
  }

  /** Says whether it had not ended yet. */
  synchronized boolean cancel() {
    if (thread != null && !isConcluded) {
      mark(Mark.CANCEL, true);
      thread.interrupt();
    }
    return thread != null;
  }

  /** Asks it to end early, with what it has by then. */
  public synchronized void stop() {
    if (end != null || (isConcluded && thread != null)) {
      return;
    }
    stopRequested = true;
    mark(Mark.STOP, true);
    if (task != null) {
      task.stop();
    }
  }

  public void awaitEnd(Duration most) throws InterruptedException {
    var _ = settled.await(most.toNanos(), TimeUnit.NANOSECONDS);
  }

  synchronized boolean endedBefore(Instant instant) {
    return end != null && end.endedAt().isBefore(instant);
  }

  /**
   * Whether it can make room for another with nothing lost: its caller has had all that it gave.
   */
  synchronized boolean isSpent() {
    return end != null && (fetched || end.state() == State.CANCELLED);
  }

  /** As {@link Jobs#result}, but null if the result must be read from the files. */
  synchronized @Nullable TaskResult result(boolean partial) {
    boolean hasResult = result != null || (end != null && end.hasResult() && !isDiscarded);
    if (hasResult && (partial || state() == State.SUCCEEDED)) {
      return heldResult();
    }
    if (end == null) {
      throw new Problem(
          Code.JOB_NOT_FINISHED,
          "Job %s is %s. Wait for it with GET /v1/jobs/%s?waitMs=30000."
              .formatted(id(), state(), id()));
    }
    Map<String, Object> error = end.error();
    if (error != null) {
      delivered();
      throw Problem.of(error);
    }
    throw new Problem(
        Code.JOB_LOST,
        "Job %s was %s, so it has no result.%s"
            .formatted(
                id(),
                state() == State.CANCELLED ? state() : "deleted",
                hasResult ? " Add ?partial=true for what it had found." : ""));
  }

  /** The result in memory, which the caller must close. */
  synchronized @Nullable TaskResult heldResult() {
    if (result != null) {
      result.segment().retain();
    }
    return result;
  }

  /** Notes that the outcome has been sent in full. */
  public synchronized void delivered() {
    fetched = true;
    mark(Mark.FETCHED, isStored);
  }

  synchronized void discard() {
    if (result != null) {
      result.close();
    }
    result = null;
    isDiscarded = true;
    if (files != null) {
      files.remove();
    }
  }

  public synchronized Description describe() {
    return new Description(
        id(),
        state(),
        progress,
        end == null ? null : end.error(),
        header.createdAt(),
        header.subject().kind(),
        header.subject().label(),
        startedAt,
        end == null ? null : end.endedAt(),
        stopRequested,
        isStored);
  }
}
