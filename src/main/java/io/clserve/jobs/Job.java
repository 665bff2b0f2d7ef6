package io.clserve.jobs;

import io.clserve.executions.Outcome;
import io.clserve.model.Code;
import io.clserve.model.Ids;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An execution or a sweep in the background, and then its outcome. */
public final class Job {
  static final String ID_KIND = "job";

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

  private final String id = Ids.next(ID_KIND);
  final Tenant tenant;
  final Instant createdAt = Instant.now();
  private final boolean binary;
  private final CountDownLatch ended = new CountDownLatch(1);
  private State state = State.QUEUED;
  private long done;
  private long total;
  private @Nullable Thread thread;
  private @Nullable Outcome result;
  private @Nullable Problem error;
  private @Nullable Instant endedAt;
  private boolean fetched;

  Job(Tenant tenant, boolean binary, long total) {
    this.tenant = tenant;
    this.binary = binary;
    this.total = total;
  }

  public String id() {
    return id;
  }

  /** Whether it came as safetensors, and so answers in that by default. */
  public boolean isBinary() {
    return binary;
  }

  synchronized State state() {
    return state;
  }

  synchronized void start(Runnable work) {
    thread = Thread.startVirtualThread(work);
  }

  synchronized void progress(long done, long total) {
    this.state = State.RUNNING;
    this.done = done;
    this.total = total;
  }

  /** With neither a result nor an error, it was cancelled. */
  synchronized void end(@Nullable Outcome result, @Nullable Problem error) {
    this.result = result;
    this.error = error;
    state = result != null ? State.SUCCEEDED : error != null ? State.FAILED : State.CANCELLED;
    endedAt = Instant.now();
    thread = null;
    ended.countDown();
  }

  /** Says whether it had not ended yet. */
  synchronized boolean cancel() {
    if (thread != null) {
      thread.interrupt();
    }
    return thread != null;
  }

  public void awaitEnd(Duration most) throws InterruptedException {
    var _ = ended.await(most.toNanos(), TimeUnit.NANOSECONDS);
  }

  synchronized boolean endedBefore(Instant instant) {
    return endedAt != null && endedAt.isBefore(instant);
  }

  /**
   * Whether it can make room for another with nothing lost: its caller has had all that it gave.
   */
  synchronized boolean isSpent() {
    return fetched || state == State.CANCELLED;
  }

  /** The result, which the caller must close, or else what the direct call would have thrown. */
  public synchronized Outcome result() {
    if (endedAt == null) {
      throw new Problem(
          Code.JOB_NOT_FINISHED,
          "Job %s is %s. Wait for it with GET /v1/jobs/%s?waitMs=30000.".formatted(id, state, id));
    }
    if (error != null) {
      fetched = true;
      throw error;
    }
    if (result == null) {
      throw new Problem(
          Code.JOB_LOST,
          "Job %s was %s, so it has no result."
              .formatted(id, state == State.CANCELLED ? state : "deleted"));
    }
    result.segment().retain();
    return result;
  }

  /** Notes that the result has been sent in full. */
  public synchronized void delivered() {
    fetched = true;
  }

  synchronized void discard() {
    if (result != null) {
      result.close();
    }
    result = null;
  }

  /** What a caller is told of it. */
  public synchronized Map<String, @Nullable Object> describe() {
    var description = new LinkedHashMap<String, @Nullable Object>();
    description.put("id", id);
    description.put("state", state.toString());
    description.put("progress", new TreeMap<>(Map.of("done", done, "total", total)));
    description.put("error", error == null ? null : error.body());
    description.put("createdAt", createdAt.toString());
    return description;
  }
}
