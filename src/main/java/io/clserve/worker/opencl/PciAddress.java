package io.clserve.worker.opencl;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Where a device sits on the PCI bus, as Linux writes it: {@code 0000:c1:00.0}. */
final class PciAddress {
  private static final int BUS_INFO_KHR = 0x410F;
  private static final int TOPOLOGY_AMD = 0x4037;
  private static final int TOPOLOGY_TYPE_PCIE = 1;
  private static final String FORMAT = "%04x:%02x:%02x.%x";

  private PciAddress() {}

  /** Null if the driver does not say. */
  static @Nullable String read(Query query) {
    ByteBuffer bus = Query.optional(() -> query.bytes(BUS_INFO_KHR));
    if (bus != null && bus.remaining() == 16) {
      return FORMAT.formatted(bus.getInt(), bus.getInt(), bus.getInt(), bus.getInt());
    }
    // AMD's own query ends in a byte each for bus, device and function. It has no domain.
    ByteBuffer amd = Query.optional(() -> query.bytes(TOPOLOGY_AMD));
    return amd != null && amd.remaining() == 24 && amd.getInt(0) == TOPOLOGY_TYPE_PCIE
        ? FORMAT.formatted(0, amd.get(21), amd.get(22), amd.get(23))
        : null;
  }
}
