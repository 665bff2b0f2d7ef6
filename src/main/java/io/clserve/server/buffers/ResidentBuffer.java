package io.clserve.server.buffers;

import io.clserve.server.devices.Device;
import io.clserve.server.formats.Items;
import io.clserve.server.formats.Layout;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Tenant;
import java.time.Duration;
import java.time.Instant;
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
  private final @Nullable Items items;
  private final Contents contents;
  private final Duration idle;
  private volatile Instant expiresAt;

  /**
   * Completes when the last operation that was accepted for it has ended. Guarded by {@link
   * BufferOrder}'s lock.
   */
  CompletableFuture<?> lastTurn = CompletableFuture.completedFuture(true);

  ResidentBuffer(
      Tenant tenant,
      Device device,
      long bytes,
      @Nullable Layout layout,
      @Nullable Items items,
      Duration idle,
      HostCopies copies) {
    this.tenant = tenant;
    this.device = device;
    this.bytes = bytes;
    this.layout = layout;
    this.items = items;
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

  /** What its data's file said of its items, if they are not plain numbers. */
  public @Nullable Items items() {
    return items;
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
}
