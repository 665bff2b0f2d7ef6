package io.clserve.executions;

import com.google.errorprone.annotations.FormatMethod;
import io.clserve.devices.Device;
import io.clserve.model.Code;
import io.clserve.model.DeviceInfo;
import io.clserve.model.ImageFormat;
import io.clserve.model.ImageKind;
import io.clserve.model.KernelInfo;
import io.clserve.model.Problem;
import io.clserve.model.WorkSize;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks a launch against its kernel and its device before anything runs. */
final class LaunchChecks {
  private static final long MAX_WORK_ITEMS = 1L << 48;
  private static final long USUAL_GROUP_SIZE = 256;

  private LaunchChecks() {}

  /** The work size, with its default filled in. */
  static WorkSize workSize(WorkSize given, KernelInfo kernel, Device device) {
    List<Long> global = given.global();
    int dimensions = global.size();
    if (dimensions < 1 || dimensions > 3) {
      throw wrong("'global' has %d dimensions, but needs 1 to 3.", dimensions);
    }
    List<Long> required = kernel.requiredWorkGroupSize();
    List<Long> local =
        given.local().isEmpty() && !required.isEmpty()
            ? required.subList(0, dimensions)
            : given.local();
    for (List<Long> other : List.of(local, given.offset())) {
      if (!other.isEmpty() && other.size() != dimensions) {
        throw wrong(
            "'global' %s has %d dimension(s), so 'local' and 'offset' need as many, but one is %s.",
            global, dimensions, other);
      }
    }
    if (product(global) > MAX_WORK_ITEMS
        || given.offset().stream().anyMatch(offset -> offset > MAX_WORK_ITEMS)) {
      throw wrong(
          "'global' %s or 'offset' %s is beyond %d work-items.",
          global, given.offset(), MAX_WORK_ITEMS);
    }
    if (!required.isEmpty()
        && !required.equals(Stream.concat(local.stream(), Stream.of(1L, 1L)).limit(3).toList())) {
      throw wrong(
          "Kernel '%s' has reqd_work_group_size%s, but 'global' is %s and 'local' is %s.",
          kernel.name(), required, global, local);
    }
    var size = new WorkSize(global, local, given.offset());
    if (!local.isEmpty() && !size.isEmpty()) {
      checkGroups(size, kernel, device);
    }
    return local.isEmpty() && device.info().isSimulator() ? inGroups(size) : size;
  }

  /** Left to itself, the simulator makes groups of one, in which no barrier can go wrong. */
  private static WorkSize inGroups(WorkSize size) {
    var local = new ArrayList<Long>();
    long room = USUAL_GROUP_SIZE;
    for (long global : size.global()) {
      long group = room;
      while (global % group != 0) {
        group--;
      }
      local.add(group);
      room /= group;
    }
    return new WorkSize(size.global(), local, size.offset());
  }

  private static void checkGroups(WorkSize size, KernelInfo kernel, Device device) {
    DeviceInfo info = device.info();
    List<Long> local = size.local();
    // NVIDIA reports 256 for kernels that run with 1024. There the launch itself is the check.
    long most = info.isNvidia() ? info.number("max_work_group_size") : kernel.workGroupSize();
    if (product(local) > most) {
      throw wrong(
          "'local' %s makes work-groups of %.0f, but kernel '%s' allows at most %d on %s.",
          local, product(local), kernel.name(), most, device.id());
    }
    for (int dimension = 0; dimension < local.size(); dimension++) {
      long group = local.get(dimension);
      long global = size.global().get(dimension);
      if (group < 1 || group > info.maxWorkItems(dimension)) {
        throw wrong(
            "'local' is %d in dimension %d, where %s allows 1 to %d.",
            group, dimension, device.id(), info.maxWorkItems(dimension));
      }
      if (global % group != 0) {
        throw wrong(
            "The local size %d does not divide the global size %d in dimension %d. Round 'global'"
                + " up to %d and check bounds in the kernel, or change 'local'.",
            group, global, dimension, Math.ceilDiv(global, group) * group);
      }
    }
  }

  private static double product(List<Long> sizes) {
    double product = 1;
    for (long size : sizes) {
      product *= size;
    }
    return product;
  }

  @FormatMethod
  private static Problem wrong(String format, Object... values) {
    return new Problem(Code.INVALID_WORK_SIZE, format.formatted(values));
  }

  /**
   * @param argument the last local buffer counted, or null
   */
  static void localMemory(@Nullable String argument, long bytes, KernelInfo kernel, Device device) {
    long has = device.info().number("local_mem_size");
    if (bytes > has) {
      String why =
          "%d bytes of local memory, but %s has %d for each work-group. Use less."
              .formatted(bytes, device.id(), has);
      throw argument == null
          ? wrong("Kernel '%s' declares %s", kernel.name(), why)
          : Problem.argument(argument, "brings kernel '%s' to %s".formatted(kernel.name(), why));
    }
  }

  static void constantMemory(String argument, long bytes, int count, Device device) {
    long maxBytes = device.info().number("max_constant_buffer_size");
    long maxCount = device.info().number("max_constant_args");
    if (bytes > maxBytes || count > maxCount) {
      throw Problem.argument(
          argument,
          "is constant buffer number %d and has %d bytes, but %s allows %d of at most %d bytes. Declare it 'global const'."
              .formatted(count, bytes, device.id(), maxCount, maxBytes));
    }
  }

  static void imageSize(String argument, ImageFormat image, Device device) {
    for (int axis = 0; axis < image.extent().size(); axis++) {
      String name = image.kind().axes().get(axis);
      long most =
          device
              .info()
              .number(
                  name.equals("layers")
                      ? "image_max_array_size"
                      : (image.kind() == ImageKind.IMAGE3D_T ? "image3d_max_" : "image2d_max_")
                          + name);
      if (image.extent().get(axis) > most) {
        throw Problem.argument(
            argument,
            "has %d for its %s, but %s allows at most %d."
                .formatted(image.extent().get(axis), name, device.id(), most));
      }
    }
  }
}
