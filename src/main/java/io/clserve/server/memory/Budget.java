package io.clserve.server.memory;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * A limit on memory, in all and for each tenant, that is given out first come, first served.
 *
 * <p>Two rules keep tasks from waiting for each other. A task waits for a budget only once, while
 * it holds none of it. And it waits for budgets in this order: bodies, text, results, pictures.
 */
public final class Budget {
  final long totalBytes;
  private final long shareBytes;
  private final Duration maxWait;
  private final String setting;

  @GuardedBy("this")
  private final Map<Tenant, Long> heldByTenant = new HashMap<>();

  /** The bytes that each one waits for, oldest first. */
  @GuardedBy("this")
  private final Map<Reservation, Long> waiting = new LinkedHashMap<>();

  @GuardedBy("this")
  private long heldBytes;

  /**
   * @param setting its name under {@code clserve.limits}
   */
  public Budget(long totalBytes, Settings settings, String setting) {
    this(totalBytes, settings.tenantShare(totalBytes), settings.limits().memoryWait(), setting);
  }

  public Budget(long totalBytes, long shareBytes, Duration maxWait, String setting) {
    this.totalBytes = totalBytes;
    this.shareBytes = shareBytes;
    this.maxWait = maxWait;
    this.setting = setting;
  }

  /** The most that one tenant can hold. */
  public long maxBytes() {
    return shareBytes;
  }

  public synchronized long heldBytes() {
    return heldBytes;
  }

  public synchronized long freeBytes(Tenant tenant) {
    return Math.min(totalBytes - heldBytes, leftOfShare(tenant));
  }

  @GuardedBy("this")
  private long leftOfShare(Tenant tenant) {
    return shareBytes - heldByTenant.getOrDefault(tenant, 0L);
  }

  /**
   * Waits in line. What can never fit is refused at once, and what finds no room in time as
   * overloaded.
   */
  public synchronized Reservation reserve(Tenant tenant, long bytes) throws InterruptedException {
    requireFit(bytes);
    var reservation = new Reservation(tenant);
    if (waiting.isEmpty() && reservation.tryGrowTo(bytes)) {
      return reservation;
    }
    waiting.put(reservation, bytes);
    long end = System.nanoTime() + maxWait.toNanos();
    try {
      for (serveWaiting(); waiting.containsKey(reservation); ) {
        long left = end - System.nanoTime();
        if (left <= 0) {
          throw noRoom(bytes);
        }
        TimeUnit.NANOSECONDS.timedWait(this, left);
      }
      return reservation;
    } catch (InterruptedException | Problem e) {
      waiting.remove(reservation);
      reservation.close();
      throw e;
    }
  }

  /**
   * Neither waits nor stands in line. It is for a task that holds some already, or that can do
   * without.
   */
  public Optional<Reservation> tryReserve(Tenant tenant, long bytes) {
    return Optional.of(new Reservation(tenant)).filter(reservation -> reservation.tryGrowTo(bytes));
  }

  void requireFit(long bytes) {
    if (bytes > shareBytes) {
      throw Problem.tooLarge(
          "The request's data, at " + bytes + " bytes,", shareBytes, "bytes", setting);
    }
  }

  public Problem noRoom(long bytes) {
    return new Problem(
        Code.OVERLOADED,
        "No room for %d bytes came free in the server's memory (clserve.limits.%s). Nothing ran; try again."
            .formatted(bytes, setting));
  }

  /** A tenant that waits only because it has its full share holds up no other tenant. */
  @GuardedBy("this")
  private void serveWaiting() {
    var atTheirShare = new HashSet<Tenant>();
    for (var line = waiting.entrySet().iterator(); line.hasNext(); ) {
      Map.Entry<Reservation, Long> next = line.next();
      Tenant tenant = next.getKey().tenant;
      if (atTheirShare.contains(tenant) || next.getValue() > leftOfShare(tenant)) {
        atTheirShare.add(tenant);
      } else if (next.getKey().tryGrowTo(next.getValue())) {
        line.remove();
        notifyAll();
      } else {
        return;
      }
    }
  }

  private synchronized boolean resize(Reservation reservation, long bytes) {
    long more = bytes - reservation.bytes;
    if (more > freeBytes(reservation.tenant)) {
      return false;
    }
    reservation.bytes = bytes;
    heldBytes += more;
    heldByTenant.merge(reservation.tenant, more, Long::sum);
    heldByTenant.remove(reservation.tenant, 0L);
    return true;
  }

  /** One task's part of the budget. Closing it twice does no harm. */
  public final class Reservation implements AutoCloseable {
    private final Tenant tenant;
    private volatile long bytes;

    private Reservation(Tenant tenant) {
      this.tenant = tenant;
    }

    public long bytes() {
      return bytes;
    }

    /** Grows if there is room now. Like {@link #tryReserve}, it does not stand in line. */
    public boolean tryGrowTo(long total) {
      return total <= bytes || resize(this, total);
    }

    @Override
    public void close() {
      shrinkTo(0);
    }

    public void shrinkTo(long total) {
      synchronized (Budget.this) {
        resize(this, Math.min(total, bytes));
        if (!waiting.isEmpty()) {
          serveWaiting();
        }
      }
    }
  }
}
