package io.clserve.server.plans;

import io.clserve.server.devices.Device;
import io.clserve.server.programs.Build;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.model.ImageKind;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.WorkSizeRules;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks a launch against its kernel and its device before anything runs. */
final class LaunchChecks {
  private LaunchChecks() {}

  static WorkSizeRules workSizeRules(KernelInfo kernel, Build build, Device device) {
    DeviceInfo info = device.info();
    // NVIDIA reports 256 and rusticl 32 for kernels that run with 1024. There the launch itself is
    // the check.
    boolean understates = info.isNvidia() || device.platform().info().isRusticl();
    return new WorkSizeRules(
        kernel.name(),
        device.id(),
        kernel.requiredWorkGroupSize(),
        understates ? info.number("max_work_group_size") : kernel.workGroupSize(),
        List.of(info.maxWorkItems(0), info.maxWorkItems(1), info.maxWorkItems(2)),
        build.uniformGroups() || !info.nonUniformGroups(),
        info.isSimulator());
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
          ? new Problem(
              Code.INVALID_WORK_SIZE, "Kernel '%s' declares %s".formatted(kernel.name(), why))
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
