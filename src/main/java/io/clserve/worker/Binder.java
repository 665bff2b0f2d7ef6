package io.clserve.worker;

import io.clserve.shared.model.Sampling;
import io.clserve.shared.model.WorkSize;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.Bytes;
import io.clserve.shared.protocol.Reply;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Memory;
import io.clserve.worker.opencl.Sampler;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Sets the arguments of launches that need no evaluation. It owns the samplers that they use. */
final class Binder implements AutoCloseable {
  private final Context context;
  private final IntFunction<Memory> storage;
  private final Map<Sampling, Sampler> samplers = new HashMap<>();
  private final IdentityHashMap<Kernel, List<Argument>> bound = new IdentityHashMap<>(2);

  Binder(Context context, IntFunction<Memory> storage) {
    this.context = context;
    this.storage = storage;
  }

  /** Does nothing, and returns false, if the kernel still has these very arguments. */
  @SuppressWarnings("ReferenceEquality") // The same step again, not an equal one.
  boolean bind(Kernel kernel, List<Argument> arguments, int step) {
    if (bound.put(kernel, arguments) == arguments) {
      return false;
    }
    for (int index = 0; index < arguments.size(); index++) {
      try {
        switch (arguments.get(index)) {
          case Argument.ByValue(Bytes bytes) -> kernel.setValue(index, bytes.array());
          case Argument.Stored(int place) -> kernel.setMemory(index, storage.apply(place));
          case Argument.NullPointer() -> kernel.setNull(index);
          case Argument.Local(long bytes) -> kernel.setLocal(index, bytes);
          case Argument.Sampled(Sampling sampling) ->
              kernel.setSampler(
                  index, samplers.computeIfAbsent(sampling, _ -> new Sampler(context, sampling)));
          case Argument.Computed _, Argument.ComputedLocal _, Argument.Viewed _ -> {}
        }
      } catch (ClException e) {
        throw notSet(e, index, step);
      }
    }
    return true;
  }

  static Refusal notSet(ClException e, int index, int step) {
    return new Refusal(
        Reply.Fault.ARGUMENT, "the argument at index " + index + ": " + e.getMessage(), step);
  }

  /** What to throw for a launch that the driver did not take. */
  static RuntimeException notLaunched(ClException e, WorkSize size, int step) {
    return e.isBadWorkSize() || e.isOutOfResources() || e.isOutOfMemory()
        ? new Refusal(
            Reply.Fault.WORK_SIZE,
            "global %s and local %s: %s".formatted(size.global(), size.local(), e.getMessage()),
            step)
        : e;
  }

  @Override
  public void close() {
    samplers.values().forEach(Sampler::close);
  }
}
