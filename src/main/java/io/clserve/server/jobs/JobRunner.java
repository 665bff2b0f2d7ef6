package io.clserve.server.jobs;

import io.clserve.server.executions.ResultSink;
import io.clserve.server.executions.Task;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.jobs.JobFiles.Mark;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentPool;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.Deadline;
import io.clserve.server.pool.GracefulShutdown;
import io.clserve.server.requests.Body;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Runs each job on a thread of its own, and stores how it ends. */
@Component
final class JobRunner {
  private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(5);

  /** At a restart, these say nothing about a job, so it waits on. */
  private static final Set<Code> PASSING = Set.of(Code.OVERLOADED, Code.DEVICE_UNAVAILABLE);

  private interface TaskSource {
    Task get() throws InterruptedException;
  }

  private final JobTable table;
  private final SegmentPool bodies;
  private final GracefulShutdown shutdown;
  private final ObjectProvider<Resumer> resumer;
  private final CountDownLatch ready = new CountDownLatch(1);

  /** Stored jobs are parsed one at a time, so that one which kills the server is blamed alone. */
  private final Semaphore parsing = new Semaphore(1, true);

  private volatile boolean isLeaving;

  JobRunner(
      JobTable table,
      MemoryBudgets budgets,
      GracefulShutdown shutdown,
      ObjectProvider<Resumer> resumer) {
    this.table = table;
    this.bodies = budgets.bodies();
    this.shutdown = shutdown;
    this.resumer = resumer;
  }

  /** A server that fails to start, as on a port that is taken, must not touch the stored jobs. */
  @EventListener(ApplicationReadyEvent.class)
  void allowResuming() {
    ready.countDown();
  }

  /** Once the server is told to stop, no job is to blame for its end, even if it is then killed. */
  @EventListener(ContextClosedEvent.class)
  @Order(Ordered.HIGHEST_PRECEDENCE)
  void leave() {
    isLeaving = true;
    table.all().forEach(job -> setBusy(job, false));
  }

  boolean isLeaving() {
    return isLeaving;
  }

  private void setBusy(Job job, boolean isBusy) {
    job.mark(Mark.BUSY, isBusy && !isLeaving);
  }

  void start(Job job, Task task) {
    job.begin(task);
    launch(job, () -> task);
  }

  void resume(Job job, JobFiles files) {
    launch(job, () -> acceptAgain(job, files));
  }

  private void launch(Job job, TaskSource source) {
    shutdown.extend();
    job.start(() -> run(job, source));
  }

  private Task acceptAgain(Job job, JobFiles files) throws InterruptedException {
    try {
      ready.await();
      if (files.has(Mark.CANCEL)) {
        throw new InterruptedException();
      }
      if (files.countCrash()) {
        keepCheckpoints(job, files);
        throw new Problem(
            Code.SERVER_CRASHED,
            "The server went down twice while this job was running, so it is not started again. It"
                + " may have brought the server down, for example by exhausting the memory. If"
                + " something else killed the server, submit it again.");
      }
      return parseWhenPossible(job, files);
    } catch (InterruptedException cancelled) {
      keepCheckpoints(job, files);
      throw cancelled;
    } catch (IOException e) {
      throw Job.unreadable(job.id(), e);
    }
  }

  /** Makes a partial result of what a job that will not run again had finished. */
  private void keepCheckpoints(Job job, JobFiles files) throws InterruptedException {
    List<byte[]> checkpoints = files.readCheckpoints();
    if (checkpoints.isEmpty()) {
      return;
    }
    // If parsing it is what brings the server down, the next one must not try this again.
    files.removeCheckpoints();
    try (Task task = parse(job, files, checkpoints)) {
      job.keep(unfinished(job, task));
    } catch (Problem | IOException _) {
      LOG.warn("What job {} had finished is lost, since it cannot be accepted again", job.id());
    }
  }

  private Task parseWhenPossible(Job job, JobFiles files) throws IOException, InterruptedException {
    while (true) {
      try {
        return parse(job, files, files.readCheckpoints());
      } catch (Problem problem) {
        if (!PASSING.contains(problem.code()) || shutdown.isGraceOver()) {
          throw problem;
        }
        Thread.sleep(RETRY_PAUSE);
      }
    }
  }

  private Task parse(Job job, JobFiles files, List<byte[]> checkpoints)
      throws IOException, InterruptedException {
    Resumer.Acceptor acceptor = resumer.getObject().acceptorOf(job.tenant(), job.header.subject());
    try (Body body = files.readBody(bodies)) {
      parsing.acquire();
      try {
        setBusy(job, true);
        Task task =
            acceptor.accept(
                new Caller(job.tenant(), Deadline.none(), job.header.requestId()), body);
        task.resume(checkpoints);
        job.begin(task);
        return task;
      } finally {
        setBusy(job, false);
        parsing.release();
      }
    }
  }

  private void run(Job job, TaskSource source) {
    TaskResult result = null;
    Problem error = null;
    try (Task task = source.get()) {
      try {
        result = task.run(sinkOf(job));
      } finally {
        job.keep(result != null ? result : unfinished(job, task));
      }
    } catch (InterruptedException _) {
      // Cancelled.
    } catch (Problem problem) {
      error = problem;
    } catch (RuntimeException | OutOfMemoryError e) {
      LOG.error("Job {} failed", job.id(), e);
      error = Problem.internal();
    } finally {
      try {
        finish(job, result != null, error);
      } finally {
        shutdown.leaveResult();
      }
    }
  }

  /** What a task had found, if there is room to keep that. */
  private @Nullable TaskResult unfinished(Job job, Task task) throws InterruptedException {
    try {
      return task.partial(sinkOf(job)).orElse(null);
    } catch (Problem _) {
      return null;
    }
  }

  private void finish(Job job, boolean succeeded, @Nullable Problem error) {
    JobEnd end = job.conclude(succeeded, error);
    JobFiles files = job.files;
    // Even a sweep's success may then rest on variants that failed only for the shutdown.
    if (files != null && shutdown.isGraceOver() && end.state() != Job.State.CANCELLED) {
      job.suspend();
      return;
    }
    boolean isStored = false;
    try {
      isStored = files != null && store(job, files, end);
    } finally {
      job.end(end, isStored);
    }
  }

  /**
   * With no room for its result, a job that succeeded keeps its request, and runs again after a
   * restart.
   */
  private boolean store(Job job, JobFiles files, JobEnd end) {
    boolean isStored = storeWithResult(job, files, end);
    if (!isStored && end.state() != Job.State.SUCCEEDED) {
      List<MemorySegment> frames = JobFiles.endFrames(job.header, end.withoutResult(), null);
      isStored = write(job, files, frames);
      // It must not run again. On a full disk, that also makes room for another try.
      files.removeRequest();
      isStored = isStored || write(job, files, frames);
    }
    setBusy(job, false);
    table.setDiskBytes(job, files.bytes());
    return isStored;
  }

  private boolean storeWithResult(Job job, JobFiles files, JobEnd end) {
    try (TaskResult result = job.heldResult()) {
      if (result == null) {
        return false;
      }
      List<MemorySegment> frames = JobFiles.endFrames(job.header, end, result);
      if (!table.reserveDisk(job, Frames.fileBytes(frames))) {
        LOG.warn("The result of job {} is in memory only (clserve.limits.job-disk)", job.id());
        return false;
      }
      return write(job, files, frames);
    }
  }

  private static boolean write(Job job, JobFiles files, List<MemorySegment> frames) {
    try {
      files.writeEnd(frames);
      return true;
    } catch (IOException e) {
      LOG.warn("The end of job {} cannot be stored: {}", job.id(), e.toString());
      return false;
    }
  }

  private void checkpoint(Job job, byte[] checkpoint) {
    List<MemorySegment> frames = List.of(MemorySegment.ofArray(checkpoint));
    JobFiles files = job.files;
    if (files == null
        || shutdown.isGraceOver()
        || !table.reserveDisk(job, Frames.fileBytes(frames))) {
      return;
    }
    try {
      files.addCheckpoint(frames);
      // It has got further than when the server last died.
      files.mark(Mark.SUSPECT, false);
    } catch (IOException e) {
      LOG.warn("A checkpoint of job {} cannot be stored: {}", job.id(), e.toString());
    }
  }

  ResultSink sinkOf(Job job) {
    return new ResultSink() {
      @Override
      public Segment resultSegment(long bytes) {
        return table.resultSegment(job, bytes);
      }

      @Override
      public void progress(long done, long total) {
        job.progress(done, total);
      }

      @Override
      public void busy(boolean isBusy) {
        setBusy(job, isBusy);
      }

      @Override
      public void checkpoint(Supplier<byte[]> finished) {
        JobRunner.this.checkpoint(job, finished.get());
      }
    };
  }
}
