package io.clserve.worker;

import io.clserve.shared.model.WorkSize;
import io.clserve.shared.protocol.Argument;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Kernel;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A launch. Each round sets only the arguments and sizes that can have changed. */
final class LaunchStep implements DeviceStep {
  private final Binder binder;
  private final List<Argument> arguments;
  private final VaryingArguments varying;
  private final Kernel kernel;
  private final Supplier<WorkSize> size;
  private final CommandQueue.Range range;
  private @Nullable WorkSize last;

  LaunchStep(
      Kernel kernel,
      List<Argument> arguments,
      VaryingArguments varying,
      Supplier<WorkSize> size,
      Binder binder,
      CommandQueue.Range range) {
    this.kernel = kernel;
    this.binder = binder;
    this.arguments = arguments;
    this.varying = varying;
    this.size = size;
    this.range = range;
  }

  @Override
  public void check() {
    varying.check();
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // A size that stays is one object.
  public boolean enqueue(StepTimer timer, int step) {
    WorkSize now = size.get();
    if (now.isEmpty()) {
      return false;
    }
    if (now != last) {
      range.set(now);
      last = now;
    }
    varying.set(step, binder.bind(kernel, arguments, step));
    CommandQueue queue = timer.queueFor(step);
    try {
      if (timer.isTiming()) {
        timer.add(step, queue.launchTimed(kernel, range));
      } else {
        queue.launch(kernel, range);
      }
    } catch (ClException e) {
      throw Binder.notLaunched(e, now, step);
    }
    return true;
  }
}
