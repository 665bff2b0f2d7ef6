package io.clserve.server.devices;

import io.clserve.server.pool.DevicePool;
import io.clserve.server.pool.Pools;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * A copy of a device, outside the inventory, with one worker of its own. The warm-up's calls run
 * there, so they take no tenant's worker or turn.
 */
@Component
public final class WarmUpDevice implements AutoCloseable {
  public static final String ID = "warm-up";

  private final Pools pools;
  private volatile @Nullable Device device;

  WarmUpDevice(Pools pools) {
    this.pools = pools;
  }

  public void open(Device original) {
    device =
        new Device(ID, original.platform(), original.info(), pools.openCopy(original.pool(), ID));
  }

  public Device get() {
    Device open = device;
    if (open == null) {
      throw DevicePool.shuttingDown();
    }
    return open;
  }

  @Override
  public void close() {
    Device open = device;
    device = null;
    if (open != null) {
      pools.close(open.pool());
    }
  }
}
