package io.clserve.pool;

import io.clserve.protocol.Command;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * A run that is written out before it has a worker. Whichever thread frees a worker can then send
 * it at once, so the device does not stand idle while the caller's thread wakes.
 */
public final class Errand {
  final List<Segment> segments;
  final Collection<Command.Load> programs;
  final Command.Run run;
  final byte[] encoded;
  final Duration timeout;
  final LongConsumer progress;
  volatile long lentAtNanos;

  /**
   * @param progress hears of the steps done, starting with 0 when it has its worker
   */
  public Errand(
      List<Segment> segments,
      Collection<Command.Load> programs,
      Command.Run run,
      Duration timeout,
      LongConsumer progress) {
    this.segments = segments;
    this.programs = programs;
    this.run = run;
    this.encoded = Command.CODEC.encode(run);
    this.timeout = timeout;
    this.progress = progress;
  }

  public long lentAtNanos() {
    return lentAtNanos;
  }
}
