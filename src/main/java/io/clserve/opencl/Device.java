package io.clserve.opencl;

import static java.util.Objects.requireNonNullElse;

import io.clserve.model.DeviceInfo;
import io.clserve.model.DeviceType;
import io.clserve.model.Version;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jocl.CL;
import org.jocl.cl_device_id;
import org.jspecify.annotations.Nullable;

/** A device of a platform. Devices are not reference-counted, so there is nothing to release. */
public final class Device {
  private static final int DEVICE_UUID = 0x106A;

  private final Platform platform;
  private final cl_device_id id;
  private final DeviceInfo info;

  Device(Platform platform, cl_device_id id) {
    this.platform = platform;
    this.id = id;
    var query =
        new Query(
            "clGetDeviceInfo",
            (name, size, value, returned) -> CL.clGetDeviceInfo(id, name, size, value, returned));
    Map<String, @Nullable Object> properties = DeviceProperties.read(query);
    this.info =
        new DeviceInfo(
            type(properties.get("device_type")),
            Query.optional(() -> uuid(query.bytes(DEVICE_UUID))),
            PciAddress.read(query),
            requireNonNullElse(
                Query.optional(() -> query.words(CL.CL_DEVICE_EXTENSIONS)), List.of()),
            unusableReason(properties),
            properties);
  }

  public Platform platform() {
    return platform;
  }

  public DeviceInfo info() {
    return info;
  }

  cl_device_id id() {
    return id;
  }

  private static DeviceType type(@Nullable Object words) {
    return Arrays.stream(DeviceType.values())
        .filter(type -> words instanceof List<?> list && list.contains(type.toString()))
        .findFirst()
        .orElse(DeviceType.CUSTOM);
  }

  private static String uuid(ByteBuffer bytes) {
    bytes.order(ByteOrder.BIG_ENDIAN);
    return new UUID(bytes.getLong(), bytes.getLong()).toString();
  }

  private static @Nullable String unusableReason(Map<String, @Nullable Object> properties) {
    if (!Objects.equals(properties.get("available"), true)) {
      return "its driver reports it as not available";
    }
    if (!Objects.equals(properties.get("compiler_available"), true)) {
      return "its driver has no compiler";
    }
    if (!Objects.equals(properties.get("endian_little"), true)) {
      return "it is big-endian";
    }
    if (!new Version(1, 2).isMetBy(String.valueOf(properties.get("version")))) {
      return "it is older than OpenCL 1.2, so it cannot tell a kernel's signature";
    }
    return null;
  }
}
