package io.clserve.server.devices;

import io.clserve.server.pool.DevicePool;
import io.clserve.server.pool.PoolState;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.Problem;
import org.jspecify.annotations.Nullable;

/**
 * A device of the inventory.
 *
 * @param workers null if it is not usable
 */
public record Device(String id, Platform platform, DeviceInfo info, @Nullable DevicePool workers) {
  public DevicePool pool() {
    if (workers == null) {
      throw new Problem(
          Code.DEVICE_UNAVAILABLE,
          "Device %s cannot run kernels: %s.".formatted(id, info.unusableReason()));
    }
    return workers;
  }

  /** Why it cannot run kernels at the moment, or null if it can. */
  public @Nullable String downReason() {
    return workers == null ? info.unusableReason() : workers.state().downReason();
  }

  /** The same, except that a device whose first workers are still starting is not broken. */
  public @Nullable String brokenReason() {
    String reason = downReason();
    return PoolState.UNTESTED.equals(reason) ? null : reason;
  }

  /** The same for all devices that can run each other's binaries. */
  public String fingerprint() {
    return String.join(
        "\n",
        platform.info().name(),
        platform.info().version(),
        info.name(),
        info.text("driver_version"));
  }

  /**
   * The same for all devices on which a kernel should take as long. A partition has fewer compute
   * units.
   */
  public String model() {
    return fingerprint() + "\n" + info.number("max_compute_units");
  }

  public boolean isSameModel(Device other) {
    return model().equals(other.model());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Device device && id.equals(device.id);
  }

  @Override
  public int hashCode() {
    return id.hashCode();
  }
}
