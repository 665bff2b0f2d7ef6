package io.clserve.server.pool;

import static java.util.Objects.requireNonNull;

import io.clserve.server.process.ExitReason;
import io.clserve.server.process.PendingCommand;
import io.clserve.server.process.Submission;
import io.clserve.server.process.WorkerLost;
import io.clserve.shared.protocol.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Small runs of one tenant that go to a worker as one command. The first lease holds the worker for
 * all. They succeed together, or each runs again alone, where the one at fault is the one blamed.
 */
final class Pack {
  /** Its runs are expected to take a fiftieth of this. */
  static final Duration TIMEOUT = Duration.ofMillis(250);

  /** A run's pack failed, and the run has had no effect. */
  static final class Failure extends RuntimeException {
    private Failure() {
      super(null, null, false, false);
    }
  }

  final List<Lease> leases;
  private final List<CountDownLatch> woken;
  private @Nullable PendingCommand sent;

  Pack(List<Lease> leases) {
    this.leases = leases;
    this.woken = new ArrayList<>(leases.size());
  }

  /** Grants the leases, and sends their runs. */
  synchronized void send(PooledWorker pooled, long now) {
    for (int index = 0; index < leases.size(); index++) {
      woken.add(leases.get(index).grantIn(this, index == 0, pooled, now));
    }
    try {
      var submissions = new ArrayList<Submission>(leases.size());
      leases.forEach(lease -> submissions.add(requireNonNull(lease.request.submission())));
      sent = pooled.worker.sendPack(submissions, TIMEOUT, woken, this::releaseEarly);
    } catch (OutOfMemoryError _) {
      // It is unknown how much was sent.
      pooled.worker.kill(ExitReason.FAULT);
      woken.forEach(CountDownLatch::countDown);
    }
  }

  private void releaseEarly(Reply reply) {
    List<Reply.Ran> runs = runsOf(reply);
    if (runs != null) {
      for (int index = 0; index < runs.size(); index++) {
        leases.get(index).charge(runs.get(index));
      }
      leases.getFirst().close();
    }
  }

  private @Nullable List<Reply.Ran> runsOf(Reply reply) {
    return reply instanceof Reply.Packed(List<Reply.Ran> runs) && runs.size() == leases.size()
        ? runs
        : null;
  }

  /**
   * Waits for one lease's run. An interrupt cancels it only at the pack's end, since the worker
   * uses its memory until then.
   */
  Reply.Ran await(Lease lease) throws InterruptedException {
    PendingCommand command;
    synchronized (this) {
      command = sent;
    }
    List<Reply.Ran> runs;
    try {
      runs = command == null ? null : runsOf(lease.worker().await(command));
    } catch (WorkerLost _) {
      runs = null;
    }
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    if (runs == null) {
      throw new Failure();
    }
    return runs.get(leases.indexOf(lease));
  }
}
