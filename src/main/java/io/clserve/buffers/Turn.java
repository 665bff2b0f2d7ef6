package io.clserve.buffers;

import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * An operation's place in line for some resident buffers. Operations on a buffer take effect in the
 * order in which they were accepted.
 */
public final class Turn implements AutoCloseable {
  private static final Object LOCK = new Object();

  private final List<ResidentBuffer> buffers;
  private final CompletableFuture<?> earlier;
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  public Turn(Collection<ResidentBuffer> buffers) {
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
    try {
      earlier.get(caller.patience().toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException | TimeoutException _) {
      throw new Problem(
          Code.OVERLOADED,
          "Earlier work on the same resident buffer did not end within %d ms (clserve.limits.queue-wait). Nothing ran; try again."
              .formatted(caller.patience().toMillis()));
    }
  }

  @Override
  public void close() {
    buffers.forEach(ResidentBuffer::renew);
    ended.complete(true);
  }
}
