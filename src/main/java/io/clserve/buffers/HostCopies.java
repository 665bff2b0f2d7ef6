package io.clserve.buffers;

import io.clserve.linux.MemoryFile;
import io.clserve.linux.SystemCallException;
import io.clserve.model.Tenant;
import io.clserve.settings.Settings;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The budget for copies of resident buffers in the server's memory. */
@Component
final class HostCopies {
  private final long budgetBytes;
  private final long shareBytes;
  private final Map<Tenant, Long> heldBytes = new HashMap<>();

  HostCopies(Settings settings) {
    budgetBytes = settings.limits().hostCopyBytes();
    shareBytes = settings.tenantShare(budgetBytes);
  }

  /** Zeroed memory, or null if there is no room. */
  @Nullable MemoryFile allocate(Tenant tenant, long bytes) {
    synchronized (this) {
      if (heldBytes.getOrDefault(tenant, 0L) + bytes > shareBytes
          || heldBytes.values().stream().mapToLong(Long::longValue).sum() + bytes > budgetBytes) {
        return null;
      }
      heldBytes.merge(tenant, bytes, Long::sum);
    }
    try {
      return MemoryFile.allocate(bytes);
    } catch (SystemCallException _) {
      release(tenant, bytes);
      return null;
    }
  }

  void free(Tenant tenant, MemoryFile copy) {
    release(tenant, copy.memory().byteSize());
    copy.close();
  }

  private synchronized void release(Tenant tenant, long bytes) {
    heldBytes.merge(tenant, -bytes, Long::sum);
    heldBytes.remove(tenant, 0L);
  }
}
