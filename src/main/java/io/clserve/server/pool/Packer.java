package io.clserve.server.pool;

import static java.util.Objects.requireNonNull;

import io.clserve.server.process.Submission;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.FrameChannel;
import java.util.ArrayList;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Decides which waiting runs go to a worker as one {@link Pack}. Guarded by the pool's lock. */
final class Packer {
  private static final int MAX_RUNS = 16;

  /** A full pack of such runs takes a tenant's slice of the device. */
  private static final long SHORT_NANOS = FairScheduler.SLICE_NANOS / MAX_RUNS;

  /** Leaves room in the frame for the runs' lengths. */
  private static final int MAX_ENCODED_BYTES = FrameChannel.MAX_AT_ONCE_BYTES - 256;

  private static final long JUST_NOW_NANOS = 50_000;

  private long packedRuns;

  long packedRuns() {
    return packedRuns;
  }

  /**
   * Grants a lease that has left its queue, and with it those at the queue's head that can go too.
   *
   * @param hasDeviceAlone if not, each launch can wait milliseconds for the driver's time slice
   */
  void grant(Lease first, PooledWorker pooled, boolean hasDeviceAlone, long now) {
    Deque<Lease> queue = requireNonNull(pooled.tenant).queue(first.request.role());
    Pack pack;
    try {
      pack = hasDeviceAlone && !queue.isEmpty() ? gather(first, queue, pooled, now) : null;
    } catch (OutOfMemoryError _) {
      // The first has left its queue, and so must be granted.
      pack = null;
    }
    if (pack == null) {
      pooled.requestId = first.request.caller().requestId();
      first.grant(pooled, now);
    } else {
      for (int taken = 1; taken < pack.leases.size(); taken++) {
        queue.removeFirst();
      }
      pack.send(pooled, now);
    }
  }

  private static @Nullable Pack gather(
      Lease first, Deque<Lease> queue, PooledWorker pooled, long now) {
    var leases = new ArrayList<Lease>();
    long bytes = 0;
    int encodedBytes = 0;
    int most = size(requireNonNull(pooled.tenant), queue.size() + 1, now);
    var waiting = queue.iterator();
    for (Lease lease = first;
        lease != null && leases.size() < most && mayPack(lease, pooled);
        lease = waiting.hasNext() ? waiting.next() : null) {
      SmallLaunch launch = requireNonNull(lease.small);
      bytes += launch.bytes();
      encodedBytes += launch.encodedBytes();
      if (bytes > Command.Pack.MAX_BYTES || encodedBytes > MAX_ENCODED_BYTES) {
        break;
      }
      leases.add(lease);
    }
    return leases.size() < 2 ? null : new Pack(leases);
  }

  /**
   * Half of the busy callers, which are those that wait and those just answered. The other half
   * then has its calls ready when the pack ends, so the worker is never idle.
   */
  private static int size(TenantQueue tenant, int waiting, long now) {
    int answered = now - tenant.lastReleaseNanos < JUST_NOW_NANOS ? tenant.lastRuns : 0;
    return Math.min(MAX_RUNS, Math.ceilDiv(waiting + answered, 2));
  }

  private static boolean mayPack(Lease lease, PooledWorker pooled) {
    if (lease.small == null || lease.isUnpacked) {
      return false;
    }
    Submission submission = requireNonNull(lease.request.submission());
    return requireNonNull(pooled.tenant).shortLaunches.contains(lease.small)
        && !submission.earlyEnd().isAskedToStop().getAsBoolean()
        && pooled.worker.isReadyFor(submission);
  }

  /** Learns from a lease that gives its worker back. */
  void note(Lease ended) {
    if (ended.small == null) {
      return;
    }
    ShortLaunches known = requireNonNull(ended.pooled().tenant).shortLaunches;
    Pack pack = ended.pack;
    if (pack == null) {
      known.note(ended.small, wasGood(ended));
    } else if (ended.deviceNanos == 0) {
      pack.leases.forEach(lease -> known.penalise(requireNonNull(lease.small)));
    } else {
      pack.leases.forEach(lease -> known.note(requireNonNull(lease.small), wasGood(lease)));
      packedRuns += pack.leases.size();
    }
  }

  private static boolean wasGood(Lease lease) {
    return lease.deviceNanos > 0 && lease.deviceNanos < SHORT_NANOS && !lease.hasPrinted;
  }
}
