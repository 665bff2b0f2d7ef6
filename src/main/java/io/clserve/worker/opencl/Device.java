package io.clserve.worker.opencl;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.Version;
import io.clserve.shared.protocol.Bytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jocl.CL;
import org.jocl.cl_device_id;
import org.jspecify.annotations.Nullable;

/** A device of a platform. Devices are not reference-counted, so there is nothing to release. */
public final class Device {
  private static final int DEVICE_UUID = 0x106A;
  private static final int NON_UNIFORM_WORK_GROUP_SUPPORT = 0x1065;

  private final Platform platform;
  private final cl_device_id id;
  private final Query query;
  private final DeviceInfo info;

  Device(Platform platform, cl_device_id id) {
    this.platform = platform;
    this.id = id;
    this.query =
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
            hasNonUniformGroups(query, properties),
            properties);
  }

  public Platform platform() {
    return platform;
  }

  public DeviceInfo info() {
    return info;
  }

  /** The answers to the standard queries and to NVIDIA's, except those that are handles. */
  Map<String, Bytes> rawInfo() {
    var answers = new LinkedHashMap<String, Bytes>();
    IntStream.concat(IntStream.range(0x1000, 0x1080), IntStream.range(0x4000, 0x400A))
        .filter(name -> name != CL.CL_DEVICE_PLATFORM && name != CL.CL_DEVICE_PARENT_DEVICE)
        .forEach(
            name -> {
              byte[] answer = Query.optional(() -> query.array(name));
              if (answer != null) {
                answers.put(Integer.toString(name), new Bytes(answer));
              }
            });
    return answers;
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

  /** OpenCL 2 requires them, and OpenCL 3 has a query. */
  private static boolean hasNonUniformGroups(
      Query query, Map<String, @Nullable Object> properties) {
    Long answer = Query.optional(() -> query.number(NON_UNIFORM_WORK_GROUP_SUPPORT));
    return answer != null
        ? answer != 0
        : String.valueOf(properties.get("version")).startsWith("OpenCL 2.");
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
