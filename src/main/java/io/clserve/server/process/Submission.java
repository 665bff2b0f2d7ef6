package io.clserve.server.process;

import io.clserve.server.memory.Segment;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Storage;
import java.time.Duration;
import java.util.Collection;
import java.util.function.LongConsumer;

/**
 * A run and what it needs in a worker. It is encoded before it has one, so that the thread which
 * frees a worker can send it at once, and the device does not idle while the caller's thread wakes.
 *
 * @param progress hears of the steps done, starting with 0 when it has its worker
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record Submission(
    Collection<Segment> segments,
    Collection<Command.Load> programs,
    Command.Run run,
    byte[] encoded,
    Duration timeout,
    LongConsumer progress,
    EarlyEnd earlyEnd) {
  public Submission(
      Collection<Segment> segments,
      Collection<Command.Load> programs,
      Command.Run run,
      Duration timeout,
      LongConsumer progress,
      EarlyEnd earlyEnd) {
    this(segments, programs, run, Command.CODEC.encode(run), timeout, progress, earlyEnd);
  }

  /** The size of all its storage. */
  public long bytes() {
    long bytes = 0;
    for (Storage storage : run.storage()) {
      bytes += storage.bytes();
    }
    return bytes;
  }
}
