package io.clserve.worker.opencl;

import io.clserve.shared.model.PlatformInfo;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jocl.CL;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;

/** An installed OpenCL implementation. */
public final class Platform {
  private static final int NO_PLATFORMS = -1001;
  private static final int HOST_TIMER_RESOLUTION = 0x0905;

  /** JOCL's constant has 64 bits set, which rusticl refuses. */
  private static final long ALL_DEVICES = 0xFFFFFFFFL;

  private final cl_platform_id id;
  private final Query query;

  private Platform(cl_platform_id id) {
    this.id = id;
    this.query =
        new Query(
            "clGetPlatformInfo",
            (name, size, value, returned) -> CL.clGetPlatformInfo(id, name, size, value, returned));
  }

  public static List<Platform> all() {
    var count = new int[1];
    int status = CL.clGetPlatformIDs(0, null, count);
    if (status == NO_PLATFORMS) {
      return List.of();
    }
    ClException.check("clGetPlatformIDs", status);
    var ids = new cl_platform_id[count[0]];
    ClException.check("clGetPlatformIDs", CL.clGetPlatformIDs(ids.length, ids, null));
    return Arrays.stream(ids).map(Platform::new).toList();
  }

  public static Platform at(int index) {
    List<Platform> all = all();
    if (index < 0 || index >= all.size()) {
      throw new NoSuchElementException(
          "There is no platform %d: the number of platforms is %d".formatted(index, all.size()));
    }
    return all.get(index);
  }

  /** The platform of the best usable device. */
  public static Platform preferred() {
    return all().stream()
        .flatMap(platform -> platform.devices().stream())
        .filter(device -> device.info().unusableReason() == null)
        .min(Comparator.comparing(device -> device.info().type()))
        .orElseThrow(() -> new NoSuchElementException("No platform has a usable device"))
        .platform();
  }

  public List<Device> devices() {
    var count = new int[1];
    int status = CL.clGetDeviceIDs(id, ALL_DEVICES, 0, null, count);
    if (status == CL.CL_DEVICE_NOT_FOUND) {
      return List.of();
    }
    ClException.check("clGetDeviceIDs", status);
    var ids = new cl_device_id[count[0]];
    ClException.check("clGetDeviceIDs", CL.clGetDeviceIDs(id, ALL_DEVICES, ids.length, ids, null));
    return Arrays.stream(ids).map(device -> new Device(this, device)).toList();
  }

  String name() {
    return query.text(CL.CL_PLATFORM_NAME);
  }

  public PlatformInfo info() {
    return new PlatformInfo(
        name(),
        query.text(CL.CL_PLATFORM_VENDOR),
        query.text(CL.CL_PLATFORM_PROFILE),
        query.text(CL.CL_PLATFORM_VERSION),
        query.words(CL.CL_PLATFORM_EXTENSIONS),
        Query.optional(() -> query.number(HOST_TIMER_RESOLUTION)),
        devices().stream().map(Device::info).toList());
  }

  cl_platform_id id() {
    return id;
  }
}
