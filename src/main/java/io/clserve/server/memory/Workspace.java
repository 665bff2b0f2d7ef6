package io.clserve.server.memory;

import io.clserve.shared.model.Tenant;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Room that a task has reserved for segments of its own. It never waits: beyond that room, it grows
 * only into what is free.
 */
public final class Workspace implements AutoCloseable {
  private final SegmentPool pool;
  private final Tenant tenant;
  private final Budget.Reservation reserved;
  private final AtomicLong usedBytes = new AtomicLong();

  Workspace(SegmentPool pool, Tenant tenant, Budget.Reservation reserved) {
    this.pool = pool;
    this.tenant = tenant;
    this.reserved = reserved;
  }

  /** The segment must be closed before the workspace is. */
  public synchronized Segment take(long bytes) {
    long size = pool.sizeFor(bytes, usedBytes.get());
    if (!reserved.tryGrowTo(usedBytes.get() + size)) {
      throw pool.budget().noRoom(size);
    }
    usedBytes.addAndGet(size);
    return pool.segment(tenant, size, () -> usedBytes.addAndGet(-size));
  }

  @Override
  public void close() {
    reserved.close();
  }
}
