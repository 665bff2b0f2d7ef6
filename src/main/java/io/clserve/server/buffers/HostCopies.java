package io.clserve.server.buffers;

import static java.util.Objects.requireNonNull;

import io.clserve.server.memory.Budget;
import io.clserve.server.settings.Settings;
import io.clserve.shared.linux.MemoryFile;
import io.clserve.shared.linux.SystemCallException;
import io.clserve.shared.model.Tenant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Copies of resident buffers in the server's memory, within a budget. */
@Component
final class HostCopies {
  private static final long FREE_DELAY_MILLIS = 3;

  private final Budget budget;
  private final Map<MemoryFile, Budget.Reservation> reserved = new ConcurrentHashMap<>();

  HostCopies(Settings settings) {
    budget = new Budget(settings.limits().hostCopyBytes(), settings, "host-copy-memory");
  }

  /** Zeroed memory, or null if there is no room. */
  @Nullable MemoryFile allocate(Tenant tenant, long bytes) {
    Budget.Reservation room = budget.tryReserve(tenant, bytes).orElse(null);
    if (room == null) {
      return null;
    }
    try {
      MemoryFile copy = MemoryFile.allocate(bytes);
      reserved.put(copy, room);
      return copy;
    } catch (SystemCallException _) {
      room.close();
      return null;
    }
  }

  /**
   * The room is free at once. The pages follow after a moment, in which a small answer can leave:
   * unmapping them interrupts every thread, and takes milliseconds for a large copy.
   */
  void free(MemoryFile copy) {
    var _ =
        ForkJoinPool.commonPool().schedule(copy::close, FREE_DELAY_MILLIS, TimeUnit.MILLISECONDS);
    requireNonNull(reserved.remove(copy)).close();
  }
}
