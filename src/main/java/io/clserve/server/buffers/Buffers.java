package io.clserve.server.buffers;

import io.clserve.server.devices.Device;
import io.clserve.server.formats.Conversion;
import io.clserve.server.formats.Items;
import io.clserve.server.formats.Layout;
import io.clserve.server.memory.Budget;
import io.clserve.server.pool.Evictable;
import io.clserve.server.pool.Lease;
import io.clserve.server.process.Worker;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import io.clserve.shared.protocol.Command;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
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
  private final Map<ResidentBuffer, Budget.Reservation> all = new ConcurrentHashMap<>();

  private final Map<String, Budget> budgets = new ConcurrentHashMap<>();

  Buffers(Settings settings, HostCopies copies) {
    this.settings = settings;
    this.copies = copies;
  }

  public static boolean isId(String text) {
    return text.startsWith(ResidentBuffer.ID_KIND + "-");
  }

  /** Takes room for a buffer of zeros, which the caller must then publish or release. */
  public synchronized ResidentBuffer reserve(
      Tenant tenant, Device device, long bytes, @Nullable Layout layout, @Nullable Items items) {
    requireAllocatable("The buffer", bytes, device);
    Limits limits = settings.limits();
    int own = heldBy(tenant).size();
    if (own >= limits.residentBuffers()) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "You have %d resident buffers, which is the limit (clserve.limits.resident-buffers). Delete some."
              .formatted(own));
    }
    Budget budget = budgetOn(device);
    Budget.Reservation room =
        budget
            .tryReserve(tenant, bytes)
            .orElseThrow(
                () ->
                    new Problem(
                        Code.QUOTA_EXCEEDED,
                        "%s is full: it has room for %d more bytes of your resident buffers (clserve.limits.resident-size), not %d. Delete some."
                            .formatted(device.id(), budget.freeBytes(tenant), bytes)));
    var buffer =
        new ResidentBuffer(tenant, device, bytes, layout, items, limits.bufferIdle(), copies);
    all.put(buffer, room);
    return buffer;
  }

  /**
   * Takes room for a buffer whose data goes to the device when it is first used, and again after
   * any crash. The caller must release it.
   */
  public ResidentBuffer reserveWith(
      Tenant tenant, Device device, Conversion data, Consumer<String> warnings)
      throws InterruptedException {
    ResidentBuffer buffer = reserve(tenant, device, data.layout().bytes(), null, null);
    try {
      buffer.contents().startAs(data, warnings);
      return buffer;
    } catch (InterruptedException | RuntimeException e) {
      release(buffer);
      throw e;
    }
  }

  /** Those that take a tenant's room, with or without an id. */
  public List<ResidentBuffer> heldBy(Tenant tenant) {
    return all.keySet().stream()
        .filter(buffer -> buffer.tenant().equals(tenant) && !buffer.isLost())
        .toList();
  }

  public static void requireAllocatable(String what, long bytes, Device device) {
    if (bytes > device.info().maxAllocationBytes()) {
      throw new Problem(
          Code.TOO_LARGE,
          "%s needs %d bytes, but the largest allocation on %s is %d (its max_mem_alloc_size). Split the data."
              .formatted(what, bytes, device.id(), device.info().maxAllocationBytes()));
    }
  }

  /** The bytes of the buffers on a device that are not lost, and of its remote contexts. */
  public long bytesOn(Device device) {
    return budgetOn(device).heldBytes();
  }

  /**
   * The room on a device. Buffers that have been lost since the last call give theirs back first.
   */
  public Budget budgetOn(Device device) {
    all.forEach(
        (buffer, room) -> {
          if (buffer.isLost() && byId.containsKey(buffer.id())) {
            room.close();
          }
        });
    return budgets.computeIfAbsent(
        device.id(),
        _ -> new Budget(settings.limits().residentBytes(device.info()), settings, "resident-size"));
  }

  public void publish(ResidentBuffer buffer) {
    buffer.renew();
    byId.put(buffer.id(), buffer);
  }

  /** Frees a buffer once the operations that were accepted for it have ended. */
  public void release(ResidentBuffer buffer) {
    byId.remove(buffer.id());
    var _ =
        BufferOrder.last(buffer)
            .thenRun(
                () -> {
                  buffer.contents().reset();
                  Optional.ofNullable(all.remove(buffer)).ifPresent(Budget.Reservation::close);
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
  public void bring(ResidentBuffer buffer, Lease home) throws InterruptedException {
    home.occupy(new Residents(buffer.tenant(), buffer.device(), all.keySet()));
    buffer.contents().bringTo(home.worker());
  }

  /** Whether the end of a tenant's home worker would lose nothing but those buffers. */
  public boolean areRestorable(Tenant tenant, Device device, Collection<ResidentBuffer> except) {
    return new Residents(tenant, device, all.keySet())
        .own()
        .allMatch(buffer -> except.contains(buffer) || buffer.contents().isRestorable());
  }

  /** Saves what it can from a home worker that is about to be killed, the smallest first. */
  public void rescue(Tenant tenant, Device device, Worker home, Worker.Saver saver)
      throws InterruptedException {
    for (ResidentBuffer buffer :
        new Residents(tenant, device, all.keySet())
            .own()
            .sorted(Comparator.comparingLong(ResidentBuffer::bytes))
            .toList()) {
      var _ = buffer.contents().saveFrom(home, saver);
    }
  }

  private record Residents(Tenant tenant, Device device, Set<ResidentBuffer> all)
      implements Evictable {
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
      Worker.Saver saver =
          (handle, descriptor, bytes) -> {
            worker.perform(new Command.Save(handle), descriptor, bytes);
            return true;
          };
      for (ResidentBuffer buffer : own().toList()) {
        if (!buffer.contents().saveFrom(worker, saver)) {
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
      if (BufferOrder.last(buffer).isDone() && (surplus || now.isAfter(buffer.expiresAt()))) {
        release(buffer);
      } else {
        buffer.contents().discardIfLost();
      }
    }
  }
}
