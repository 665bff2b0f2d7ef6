package io.clserve.web;

import io.clserve.formats.HeapUse;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import io.clserve.settings.Settings;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/**
 * The budget of heap for what requests hold besides data: sources, names and steps. A request takes
 * its part as it is read, and keeps it as long as its body. Each tenant has one request growing at
 * a time, so that its requests cannot each hold half and wait for the other's.
 */
@Component
final class TextMemory {
  /**
   * Requests up to this size never wait, and are not counted. Larger ones take it in such steps.
   */
  private static final long STEP_BYTES = 32 << 10;

  private final long budgetBytes;
  private final long shareBytes;
  private final Duration patience;
  private final Map<Tenant, Long> heldBytes = new HashMap<>();
  private final Map<Tenant, Claim> growing = new HashMap<>();
  private long totalBytes;

  TextMemory(Settings settings) {
    budgetBytes = settings.limits().textBytes();
    shareBytes = settings.tenantShare(budgetBytes);
    patience = settings.limits().memoryWait();
  }

  <T> T read(Body body, Supplier<T> reading) {
    var claim = new Claim(body.spool().tenant());
    try {
      return HeapUse.metered(claim::use, reading);
    } finally {
      if (claim.usedBytes > STEP_BYTES) {
        stopGrowing(claim);
        body.spool().segment().whenReturned(() -> release(claim));
      }
    }
  }

  private final class Claim {
    final Tenant tenant;
    long usedBytes;
    long takenBytes;
    long patienceNanos = patience.toNanos();

    Claim(Tenant tenant) {
      this.tenant = tenant;
    }

    void use(long bytes) {
      usedBytes += bytes;
      if (usedBytes > takenBytes + STEP_BYTES) {
        grow(this, usedBytes - takenBytes);
      }
    }
  }

  private synchronized void grow(Claim claim, long bytes) {
    if (claim.takenBytes + bytes > shareBytes) {
      throw Problem.tooLarge("The request's text, data aside,", shareBytes, "bytes", "text-memory");
    }
    while (!claim.equals(growing.computeIfAbsent(claim.tenant, _ -> claim))
        || totalBytes + bytes > budgetBytes
        || heldBytes.getOrDefault(claim.tenant, 0L) + bytes > shareBytes) {
      if (claim.patienceNanos <= 0) {
        throw new Problem(
            Code.OVERLOADED,
            "No room for this request's text came free (clserve.limits.text-memory). Nothing ran;"
                + " try again, or store the program once and run it by its id.");
      }
      long start = System.nanoTime();
      try {
        TimeUnit.NANOSECONDS.timedWait(this, claim.patienceNanos);
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
        claim.patienceNanos = 0;
      }
      claim.patienceNanos -= System.nanoTime() - start;
    }
    hold(claim, bytes);
  }

  private synchronized void stopGrowing(Claim claim) {
    growing.remove(claim.tenant, claim);
    notifyAll();
  }

  private synchronized void release(Claim claim) {
    hold(claim, -claim.takenBytes);
    notifyAll();
  }

  private void hold(Claim claim, long bytes) {
    claim.takenBytes += bytes;
    totalBytes += bytes;
    heldBytes.merge(claim.tenant, bytes, Long::sum);
    heldBytes.remove(claim.tenant, 0L);
  }
}
