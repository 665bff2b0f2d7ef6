package io.clserve.buffers;

import io.clserve.devices.Device;
import io.clserve.formats.Layout;
import io.clserve.model.Ids;
import io.clserve.model.Tenant;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A buffer that stays on a device. */
public final class ResidentBuffer {
  static final String ID_KIND = "buf";

  private final String id = Ids.next(ID_KIND);
  private final Tenant tenant;
  private final Device device;
  private final long bytes;
  private final @Nullable Layout layout;
  private final long itemBytes;
  private final Contents contents;
  private final Duration idle;
  private volatile Instant expiresAt;

  /**
   * Completes when the last operation that was accepted for it has ended. Guarded by {@link Turn}'s
   * lock.
   */
  CompletableFuture<?> lastTurn = CompletableFuture.completedFuture(true);

  ResidentBuffer(
      Tenant tenant,
      Device device,
      long bytes,
      @Nullable Layout layout,
      long itemBytes,
      Duration idle,
      HostCopies copies) {
    this.tenant = tenant;
    this.device = device;
    this.bytes = bytes;
    this.layout = layout;
    this.itemBytes = itemBytes;
    this.idle = idle;
    this.contents = new Contents(id, tenant, bytes, copies);
    this.expiresAt = Instant.now().plus(idle);
  }

  public String id() {
    return id;
  }

  Tenant tenant() {
    return tenant;
  }

  public Device device() {
    return device;
  }

  public long bytes() {
    return bytes;
  }

  /** Its type and shape, or null if it is only bytes. */
  public @Nullable Layout layout() {
    return layout;
  }

  /** The size of one struct, if it came as structs, or else 0. */
  public long itemBytes() {
    return itemBytes;
  }

  public Contents contents() {
    return contents;
  }

  public Instant expiresAt() {
    return expiresAt;
  }

  void renew() {
    expiresAt = Instant.now().plus(idle);
  }

  boolean isLost() {
    return contents.lostCause() != null;
  }

  /** What a caller is told of it. */
  public Map<String, @Nullable Object> describe() {
    var description = new LinkedHashMap<String, @Nullable Object>();
    description.put("id", id);
    description.put("device", device.id());
    description.put("bytes", bytes);
    description.put("dtype", layout == null ? null : layout.dtype().toString());
    description.put("shape", layout == null ? null : layout.shape().axes());
    description.put("restorable", contents.isRestorable());
    description.put("expiresAt", expiresAt.toString());
    return description;
  }
}
