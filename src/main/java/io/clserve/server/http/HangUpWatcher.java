package io.clserve.server.http;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * Cancels the requests whose clients have hung up, by interrupting their threads. Only those that
 * have lasted a while are looked at, so a short call pays for no system call.
 */
@Component
public final class HangUpWatcher {
  private static final long PROBE_MILLIS = 250;

  /** Work that ends on an interrupt, and that leaves the client's connection alone. */
  public interface Work<T> {
    T run() throws InterruptedException;
  }

  /** The failure of a request that was cancelled. Nobody is left to tell. */
  static final class ClientHungUp extends IOException {}

  private final Set<Watch> watches = ConcurrentHashMap.newKeySet();

  /**
   * Does the work of a request whose body has arrived, and whose answer has not started.
   *
   * @param cancelIfSafe is offered the cancellation at each probe after the hang-up
   */
  public <T> T during(HttpServletRequest request, Consumer<Runnable> cancelIfSafe, Work<T> work)
      throws InterruptedException, IOException {
    if (!(request.getServletConnection() instanceof DirectSocket socket)) {
      return work.run();
    }
    var watch = new Watch(socket, cancelIfSafe);
    watches.add(watch);
    try {
      return work.run();
    } catch (InterruptedException | RuntimeException e) {
      if (watch.end()) {
        socket.abort();
        throw new ClientHungUp();
      }
      throw e;
    } finally {
      watches.remove(watch);
      watch.end();
    }
  }

  @Scheduled(fixedDelay = PROBE_MILLIS)
  void probe() {
    watches.forEach(Watch::probe);
  }

  private static final class Watch {
    private final Thread thread = Thread.currentThread();
    private final long startNanos = System.nanoTime();
    private final DirectSocket socket;
    private final Consumer<Runnable> cancelIfSafe;
    private boolean hungUp;
    private boolean cancelled;
    private boolean ended;

    Watch(DirectSocket socket, Consumer<Runnable> cancelIfSafe) {
      this.socket = socket;
      this.cancelIfSafe = cancelIfSafe;
    }

    synchronized void probe() {
      if (ended || cancelled || System.nanoTime() - startNanos < PROBE_MILLIS * 1_000_000) {
        return;
      }
      hungUp = hungUp || socket.probeForHangUp();
      if (hungUp) {
        cancelIfSafe.accept(
            () -> {
              cancelled = true;
              thread.interrupt();
            });
      }
    }

    /** Gives the connection back to the request's thread, and says whether it was cancelled. */
    synchronized boolean end() {
      ended = true;
      if (cancelled) {
        Thread.interrupted();
      }
      return cancelled;
    }
  }
}
