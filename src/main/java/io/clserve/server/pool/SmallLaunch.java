package io.clserve.server.pool;

import io.clserve.server.process.Submission;
import io.clserve.shared.protocol.Operation;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Packer} needs to know of a run that could go in a pack. The run's own thread works it
 * out, since a worker is idle while its next pack is chosen.
 *
 * @param key a hash of its kernel and work size
 * @param bytes at least the room that its buffers take in a pack
 */
record SmallLaunch(int key, long bytes, int encodedBytes) {
  /** For a buffer's guard zone and padding. */
  private static final long BUFFER_OVERHEAD_BYTES = 1024;

  static @Nullable SmallLaunch of(Submission submission, long maxBytes) {
    if (maxBytes == 0) {
      return null;
    }
    Operation.Launch launch = submission.run().plainLaunch();
    long bytes = submission.bytes() + BUFFER_OVERHEAD_BYTES * submission.run().storage().size();
    // A pack does not watch its runs' own time-outs.
    return launch == null || bytes > maxBytes || submission.timeout().compareTo(Pack.TIMEOUT) < 0
        ? null
        : new SmallLaunch(
            Objects.hash(launch.program(), launch.kernel(), launch.size()),
            bytes,
            submission.encoded().length);
  }
}
