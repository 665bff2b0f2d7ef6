package io.clserve.worker;

import io.clserve.shared.model.ArgumentKind;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Parameter;
import io.clserve.shared.model.WorkSize;
import io.clserve.shared.protocol.BatchCommand;
import io.clserve.shared.protocol.BatchCommand.Setting;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.ClStatus;
import io.clserve.worker.opencl.Kernel;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A kernel of a remote context, with the arguments that it was last given. They are held against
 * its signature, because a driver takes any eight bytes for the address of a buffer.
 */
final class ContextKernel implements ContextObjects.Held {
  private static final double MAX_WORK_ITEMS = 0x1p62;

  /** An argument that is set, and the object or the local memory that it needs. */
  private record Bound(long id, ContextObjects.@Nullable Held object, long localBytes) {
    static final Bound PLAIN = new Bound(BatchCommand.NONE, null, 0);
  }

  private final Kernel kernel;
  private final KernelInfo info;
  private final List<ArgumentKind> kinds;
  private final @Nullable Bound[] bound;
  private final long maxLocalBytes;

  ContextKernel(Kernel kernel, KernelInfo info) {
    this.kernel = kernel;
    this.info = info;
    this.kinds = info.parameters().stream().map(ArgumentKind::of).toList();
    this.bound = new Bound[kinds.size()];
    DeviceInfo device = kernel.devices().getFirst().info();
    this.maxLocalBytes = device.number("local_mem_size");
  }

  /** Sets all the arguments that can be set, and returns the kernel if it is fit to launch. */
  Kernel prepare(BatchCommand.Launch launch, ContextObjects objects) {
    ClException first = null;
    for (Setting setting : launch.changed()) {
      try {
        set(setting, objects);
      } catch (ClException e) {
        first = first == null ? e : first;
      }
    }
    if (first != null) {
      throw first;
    }
    requireArguments(objects);
    requireCountable(launch.size());
    return kernel;
  }

  private void set(Setting setting, ContextObjects objects) {
    if (setting.index() >= bound.length) {
      throw ClStatus.INVALID_ARG_INDEX.because(
          "Kernel '%s' has no argument %d", info.name(), setting.index());
    }
    int index = (int) setting.index();
    ArgumentKind kind = kinds.get(index);
    bound[index] = null;
    bound[index] =
        switch (setting) {
          case BatchCommand.SetMemory(_, long id)
              when kind == ArgumentKind.BUFFER && id == BatchCommand.NONE -> {
            kernel.setNull(index);
            yield Bound.PLAIN;
          }
          case BatchCommand.SetMemory(_, long id)
              when kind == ArgumentKind.BUFFER || kind == ArgumentKind.IMAGE -> {
            ContextMemory memory =
                kind == ArgumentKind.IMAGE ? objects.image(id) : objects.buffer(id);
            kernel.setMemory(index, memory.memory());
            yield new Bound(id, memory, 0);
          }
          case BatchCommand.SetSampler(_, long id) when kind == ArgumentKind.SAMPLER -> {
            ContextObjects.HeldSampler held = objects.sampler(id);
            kernel.setSampler(index, held.sampler());
            yield new Bound(id, held, 0);
          }
          case BatchCommand.SetLocal(_, long bytes) when kind == ArgumentKind.LOCAL -> {
            kernel.setLocal(index, bytes);
            yield new Bound(BatchCommand.NONE, null, bytes);
          }
          case BatchCommand.SetValue(_, var value) when kind == ArgumentKind.VALUE -> {
            setValue(index, value.array());
            yield Bound.PLAIN;
          }
          default ->
              throw ClStatus.INVALID_ARG_VALUE.because(
                  "%s is of the kind '%s'", describe(index), kind);
        };
  }

  private void setValue(int index, byte[] value) {
    long size = info.parameters().get(index).element().bytes();
    if (value.length == 0 || (size > 0 && value.length != size)) {
      throw ClStatus.INVALID_ARG_SIZE.because(
          "%s has %d bytes, not %d", describe(index), size, value.length);
    }
    kernel.setValue(index, value);
  }

  private void requireArguments(ContextObjects objects) {
    double localBytes = (double) info.localMemoryBytes();
    for (int index = 0; index < bound.length; index++) {
      Bound each = bound[index];
      if (each == null || (each.object != null && !objects.holds(each.id, each.object))) {
        throw ClStatus.INVALID_KERNEL_ARGS.because(
            "%s is %s", describe(index), each == null ? "not set" : "released");
      }
      localBytes += (double) each.localBytes;
    }
    if (localBytes > maxLocalBytes) {
      throw ClStatus.OUT_OF_RESOURCES.because(
          "Kernel '%s' needs %.0f bytes of local memory, but the device has %d",
          info.name(), localBytes, maxLocalBytes);
    }
  }

  /** Drivers multiply the sizes and divide by them, and do not all check them first. */
  private static void requireCountable(WorkSize size) {
    if (product(size.global()) > MAX_WORK_ITEMS) {
      throw ClStatus.INVALID_GLOBAL_WORK_SIZE.because("%s is too large", size.global());
    }
    double group = product(size.local());
    if (group == 0 || group > MAX_WORK_ITEMS) {
      throw ClStatus.INVALID_WORK_GROUP_SIZE.because("%s is no local size", size.local());
    }
  }

  private static double product(List<Long> sizes) {
    double product = 1;
    for (long size : sizes) {
      product *= (double) size;
    }
    return product;
  }

  private String describe(int index) {
    Parameter parameter = info.parameters().get(index);
    return "Argument %d (%s %s) of kernel '%s'"
        .formatted(index, parameter.declaredType(), parameter.name(), info.name());
  }

  @Override
  public void release() {
    kernel.close();
  }
}
