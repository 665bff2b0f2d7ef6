package io.clserve.worker;

import io.clserve.shared.expressions.Scope;
import io.clserve.shared.model.WorkSize;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.Operation;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Kernel;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Prepares the {@link DeviceStep}s of one run, and owns what they hold. */
final class DeviceSteps implements AutoCloseable {
  private final Context context;
  private final LoadedPrograms programs;
  private final StorageTable storage;
  private final Binder binder;
  private final Arena arena = Arena.ofConfined();
  private final List<VaryingArguments> varying = new ArrayList<>();

  DeviceSteps(Context context, LoadedPrograms programs, StorageTable storage) {
    this.context = context;
    this.programs = programs;
    this.storage = storage;
    this.binder = new Binder(context, place -> storage.at(place).memory());
  }

  DeviceStep launch(Operation.Launch launch, int step, Scope variables) {
    Kernel kernel = programs.kernel(launch.program(), launch.kernel(), step);
    return launch(kernel, launch.arguments(), launch::size, variables);
  }

  DeviceStep launch(Operation.VaryingLaunch launch, int step, Scope variables) {
    Kernel kernel = programs.kernel(launch.program(), launch.kernel(), step);
    return launch(kernel, launch.arguments(), new VaryingSize(launch, variables), variables);
  }

  private DeviceStep launch(
      Kernel kernel, List<Argument> arguments, Supplier<WorkSize> size, Scope variables) {
    varying.add(new VaryingArguments(context, kernel, arguments, storage, variables));
    return new LaunchStep(
        kernel, arguments, varying.getLast(), size, binder, new CommandQueue.Range(arena));
  }

  @Override
  public void close() {
    varying.forEach(VaryingArguments::close);
    binder.close();
    arena.close();
  }
}
