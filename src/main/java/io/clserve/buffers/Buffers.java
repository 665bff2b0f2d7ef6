package io.clserve.buffers;

import io.clserve.devices.Device;
import io.clserve.formats.Layout;
import io.clserve.model.Code;
import io.clserve.model.Ids;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import io.clserve.pool.Occupant;
import io.clserve.pool.Worker;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** The register of resident buffers: their ids, quotas and expiry. */
@Component
public final class Buffers {
  private final Settings settings;
  private final HostCopies copies;
  private final Map<String, ResidentBuffer> byId = new ConcurrentHashMap<>();

  /** Also those that have no id yet, or no longer, but still take room. */
  private final Set<ResidentBuffer> all = ConcurrentHashMap.newKeySet();

  Buffers(Settings settings, HostCopies copies) {
    this.settings = settings;
    this.copies = copies;
  }

  public static boolean isId(String text) {
    return text.startsWith(ResidentBuffer.ID_KIND + "-");
  }

  /** Takes room for a buffer of zeros, which the caller must then publish or release. */
  public synchronized ResidentBuffer reserve(
      Tenant tenant, Device device, long bytes, @Nullable Layout layout, long itemBytes) {
    requireAllocatable("The buffer", bytes, device);
    Limits limits = settings.limits();
    List<ResidentBuffer> live = all.stream().filter(buffer -> !buffer.isLost()).toList();
    List<ResidentBuffer> own =
        live.stream().filter(buffer -> buffer.tenant().equals(tenant)).toList();
    if (own.size() >= limits.residentBuffers()) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "You have %d resident buffers, which is the limit (clserve.limits.resident-buffers). Delete some."
              .formatted(own.size()));
    }
    long room = limits.residentBytes(device.info());
    long left =
        Math.min(room - bytesOn(device, live), settings.tenantShare(room) - bytesOn(device, own));
    if (bytes > left) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "%s is full: it has room for %d more bytes of your resident buffers (clserve.limits.resident-size), not %d. Delete some."
              .formatted(device.id(), left, bytes));
    }
    var buffer =
        new ResidentBuffer(tenant, device, bytes, layout, itemBytes, limits.bufferIdle(), copies);
    all.add(buffer);
    return buffer;
  }

  public static void requireAllocatable(String what, long bytes, Device device) {
    if (bytes > device.info().maxAllocationBytes()) {
      throw new Problem(
          Code.TOO_LARGE,
          "%s needs %d bytes, but the largest allocation on %s is %d (its max_mem_alloc_size). Split the data."
              .formatted(what, bytes, device.id(), device.info().maxAllocationBytes()));
    }
  }

  /** The bytes of the buffers on a device that are not lost. */
  public long bytesOn(Device device) {
    return bytesOn(device, all.stream().filter(buffer -> !buffer.isLost()).toList());
  }

  private static long bytesOn(Device device, List<ResidentBuffer> buffers) {
    return buffers.stream()
        .filter(buffer -> buffer.device().equals(device))
        .mapToLong(ResidentBuffer::bytes)
        .sum();
  }

  public void publish(ResidentBuffer buffer) {
    buffer.renew();
    byId.put(buffer.id(), buffer);
  }

  /** Frees a buffer once the operations that were accepted for it have ended. */
  public void release(ResidentBuffer buffer) {
    byId.remove(buffer.id());
    var _ =
        Turn.last(buffer)
            .thenRun(
                () -> {
                  all.remove(buffer);
                  buffer.contents().reset();
                });
  }

  /** A buffer that can be used. */
  public ResidentBuffer find(Tenant tenant, String id) {
    ResidentBuffer buffer = findEvenIfLost(tenant, id);
    buffer.contents().requireNotLost();
    return buffer;
  }

  public void delete(Tenant tenant, String id) {
    release(findEvenIfLost(tenant, id));
  }

  private ResidentBuffer findEvenIfLost(Tenant tenant, String id) {
    ResidentBuffer buffer = byId.get(id);
    if (buffer != null && buffer.tenant().equals(tenant)) {
      return buffer;
    }
    if (Ids.isFromEarlierRun(ResidentBuffer.ID_KIND, id)) {
      throw new Problem(
          Code.BUFFER_LOST,
          "Buffer %s is lost: the server that held it has restarted or is gone. Create it again."
              .formatted(id));
    }
    throw new Problem(
        Code.BUFFER_NOT_FOUND,
        "There is no buffer %s. It may have been deleted, or have expired (clserve.limits.buffer-idle)."
            .formatted(Problem.quote(id)));
  }

  public List<ResidentBuffer> list(Tenant tenant) {
    return byId.values().stream()
        .filter(buffer -> buffer.tenant().equals(tenant) && !buffer.isLost())
        .sorted(Comparator.comparing(ResidentBuffer::id))
        .toList();
  }

  /** Puts a buffer into its tenant's home worker, unless it is there. */
  public void bring(ResidentBuffer buffer, Worker home) throws InterruptedException {
    home.occupy(new Residents(buffer.tenant(), buffer.device(), all));
    buffer.contents().bringTo(home);
  }

  private record Residents(Tenant tenant, Device device, Set<ResidentBuffer> all)
      implements Occupant {
    private Stream<ResidentBuffer> own() {
      return all.stream()
          .filter(
              buffer ->
                  buffer.tenant().equals(tenant)
                      && buffer.device().equals(device)
                      && !buffer.isLost());
    }

    @Override
    public boolean isEmpty() {
      return own().findAny().isEmpty();
    }

    @Override
    public boolean moveOut(Worker worker) throws InterruptedException {
      for (ResidentBuffer buffer : own().toList()) {
        if (!buffer.contents().saveFrom(worker)) {
          return false;
        }
      }
      return true;
    }
  }

  @Scheduled(fixedDelay = 1000)
  void expire() {
    Instant now = Instant.now();
    var lostCounts = new HashMap<Tenant, Integer>();
    for (ResidentBuffer buffer : byId.values()) {
      // A lost buffer stays only to tell its cause, and each tenant has a bounded number of those.
      boolean surplus =
          buffer.isLost()
              && lostCounts.merge(buffer.tenant(), 1, Integer::sum)
                  > settings.limits().residentBuffers();
      if (Turn.last(buffer).isDone() && (surplus || now.isAfter(buffer.expiresAt()))) {
        release(buffer);
      } else {
        buffer.contents().discardIfLost();
      }
    }
  }
}
