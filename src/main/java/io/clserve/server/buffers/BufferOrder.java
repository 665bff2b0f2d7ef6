package io.clserve.server.buffers;

import io.clserve.server.pool.Caller;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * An operation's place in line for some resident buffers. Operations on a buffer take effect in the
 * order in which they were accepted.
 */
public final class BufferOrder implements AutoCloseable {
  private static final Object LOCK = new Object();

  private final List<ResidentBuffer> buffers;
  private final CompletableFuture<?> earlier;
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  public BufferOrder(Collection<ResidentBuffer> buffers) {
    this.buffers = List.copyOf(buffers);
    synchronized (LOCK) {
      earlier =
          CompletableFuture.allOf(
              this.buffers.stream()
                  .map(buffer -> buffer.lastTurn)
                  .toArray(CompletableFuture[]::new));
      // One that gives up early must not let the next overtake those before it.
      CompletableFuture<?> both = CompletableFuture.allOf(earlier, ended);
      this.buffers.forEach(buffer -> buffer.lastTurn = both);
    }
  }

  /** Completes when every operation accepted so far for the buffer has ended. */
  static CompletableFuture<?> last(ResidentBuffer buffer) {
    synchronized (LOCK) {
      return buffer.lastTurn;
    }
  }

  public void await(Caller caller) throws InterruptedException {
    if (!earlier.isDone() && !caller.deadline().await(earlier)) {
      throw caller.deadline().missed("Earlier work on the same resident buffer did not end");
    }
  }

  @Override
  public void close() {
    buffers.forEach(ResidentBuffer::renew);
    ended.complete(true);
  }
}
