package io.clserve.worker;

import io.clserve.model.Sampling;
import io.clserve.opencl.ClException;
import io.clserve.opencl.Context;
import io.clserve.opencl.Kernel;
import io.clserve.opencl.Memory;
import io.clserve.opencl.Sampler;
import io.clserve.protocol.Argument;
import io.clserve.protocol.Bytes;
import io.clserve.protocol.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Sets the arguments of launches. It owns the samplers that they use. */
final class Binder implements AutoCloseable {
  private final Context context;
  private final IntFunction<Memory> storage;
  private final Map<Sampling, Sampler> samplers = new HashMap<>();

  Binder(Context context, IntFunction<Memory> storage) {
    this.context = context;
    this.storage = storage;
  }

  void bind(Kernel kernel, List<Argument> arguments, int step) {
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
        }
      } catch (ClException e) {
        throw new Refusal(
            Reply.Fault.ARGUMENT, "the argument at index " + index + ": " + e.getMessage(), step);
      }
    }
  }

  /** What to throw for a launch that the driver did not take. */
  static RuntimeException notLaunched(ClException e, int step) {
    return e.isBadWorkSize() || e.isOutOfResources() || e.isOutOfMemory()
        ? new Refusal(Reply.Fault.WORK_SIZE, e.getMessage(), step)
        : e;
  }

  @Override
  public void close() {
    samplers.values().forEach(Sampler::close);
  }
}
