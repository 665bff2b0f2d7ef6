package io.clserve.server.process;

import io.clserve.shared.linux.Libc;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.FrameChannel;
import io.clserve.shared.protocol.Reply;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A second socket to a worker, on which it copies resident buffers out while its main thread waits
 * for a launch.
 */
final class RescueChannel {
  private static final long PIECE_BYTES = 64 << 20;
  private static final Duration PIECE_TIMEOUT = Duration.ofSeconds(5);
  private static final int MAX_REPLY_BYTES = 1024;

  private final WorkerProcess process;
  private final UnixSocket socket;
  private final FrameChannel<Reply, Command> channel;

  private RescueChannel(WorkerProcess process, UnixSocket socket) {
    this.process = process;
    this.socket = socket;
    this.channel =
        new FrameChannel<>(socket, Reply.CODEC, Command.CODEC, MAX_REPLY_BYTES, Spin.NONE);
  }

  /** It is closed when the process has gone. */
  static RescueChannel open(WorkerProcess process, Duration timeout) throws InterruptedException {
    List<UnixSocket> ends = UnixSocket.pair();
    var opened = new RescueChannel(process, ends.getFirst());
    try (UnixSocket theirs = ends.getLast()) {
      process.expect(Reply.Done.class, new Command.OpenRescue(), theirs.descriptor(), timeout);
    } catch (InterruptedException | RuntimeException e) {
      opened.close();
      throw e;
    }
    var _ = process.ended().thenRun(opened::close);
    return opened;
  }

  /**
   * Says whether a buffer was copied whole, with its guards intact. A worker that takes too long is
   * killed, since it could still write to the file.
   */
  boolean copy(long handle, int file, long bytes, ExitReason cause) {
    for (long offset = 0; offset < bytes; offset += PIECE_BYTES) {
      var piece = new Command.Rescue(handle, offset, Math.min(PIECE_BYTES, bytes - offset));
      Boolean copied =
          CompletableFuture.supplyAsync(
                  () -> exchange(piece, file), Thread.ofPlatform().daemon().name("rescue")::start)
              .completeOnTimeout(null, PIECE_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS)
              .join();
      if (copied == null) {
        process.kill(cause);
      }
      if (copied == null || !copied) {
        return false;
      }
    }
    return true;
  }

  private synchronized boolean exchange(Command.Rescue piece, int file) {
    try {
      channel.send(piece, file);
      return channel.receive(Libc::close) instanceof Reply.Done;
    } catch (IOException _) {
      return false;
    }
  }

  private void close() {
    socket.shutdown();
    synchronized (this) {
      channel.close();
    }
  }
}
