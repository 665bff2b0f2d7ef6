package io.clserve.server.pool;

import io.clserve.server.settings.Settings;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/**
 * At shutdown, refuses new work and lets accepted work finish, while the web server still answers.
 */
@Component
public final class GracefulShutdown implements SmartLifecycle {
  /** Time for a client to fetch the result of a job that ended during the drain. */
  private static final Duration LINGER = Duration.ofSeconds(2);

  private final Duration grace;
  private final Pools pools;
  private final AtomicInteger active = new AtomicInteger();
  private volatile boolean running;
  private volatile boolean draining;
  private volatile boolean isGraceOver;
  private volatile long lingerUntilNanos = System.nanoTime();

  GracefulShutdown(Settings settings, Pools pools) {
    this.grace = settings.shutdownGrace();
    this.pools = pools;
  }

  /** Admits a request, which must then {@link #leave}. */
  public void enter() {
    extend();
    if (draining) {
      leave();
      throw DevicePool.shuttingDown();
    }
  }

  /** Counts work that an admitted request leaves behind. */
  public void extend() {
    active.incrementAndGet();
  }

  public void leave() {
    active.decrementAndGet();
  }

  /** The same, for work whose result its caller has yet to fetch. */
  public void leaveResult() {
    if (draining) {
      lingerUntilNanos = System.nanoTime() + LINGER.toNanos();
    }
    leave();
  }

  /** From then on, work ends because its workers do. */
  public boolean isGraceOver() {
    return isGraceOver;
  }

  @Override
  public void start() {
    running = true;
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public void stop() {
    draining = true;
    long deadline = System.nanoTime() + grace.toNanos();
    while ((active.get() > 0 || System.nanoTime() - lingerUntilNanos < 0)
        && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(10_000_000);
    }
    isGraceOver = true;
    pools.close();
    running = false;
  }
}
