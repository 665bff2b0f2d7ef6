package io.clserve.worker;

import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Scope;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.ComputedValue;
import io.clserve.shared.protocol.View;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Memory;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sets those arguments of a launch that loop variables and swaps can change, and its views. */
final class VaryingArguments implements AutoCloseable {
  private interface Action {
    /** Sets the argument if it has changed, or if the kernel may hold another step's. */
    void set(boolean isStale);
  }

  private record Setter(int index, Action action) {}

  private final List<Setter> setters = new ArrayList<>();
  private final List<SubBuffer> views = new ArrayList<>();
  private long localBytes;

  VaryingArguments(
      Context context,
      Kernel kernel,
      List<Argument> arguments,
      StorageTable storage,
      Scope variables) {
    for (int at = 0; at < arguments.size(); at++) {
      int index = at;
      switch (arguments.get(index)) {
        case Argument.Stored(int place) when storage.isSwapped(place) ->
            setters.add(
                new Setter(index, _ -> kernel.setMemory(index, storage.at(place).memory())));
        case Argument.Computed computed -> {
          var value = new ComputedValue(computed, variables);
          setters.add(
              new Setter(
                  index,
                  isStale -> {
                    if (value.update() || isStale) {
                      kernel.setValue(index, value.bytes());
                    }
                  }));
        }
        case Argument.ComputedLocal local -> {
          Evaluator count = local.count().bind(variables);
          setters.add(new Setter(index, _ -> kernel.setLocal(index, takeLocal(local, count))));
        }
        case Argument.Viewed(View view) -> {
          var part = new SubBuffer(new Region(view, storage, variables), context);
          views.add(part);
          setters.add(new Setter(index, isStale -> part.setAs(kernel, index, isStale)));
        }
        default -> {}
      }
    }
  }

  /** Checks the views that are the same in every round. */
  void check() {
    views.forEach(SubBuffer::check);
  }

  void set(int step, boolean isStale) {
    localBytes = 0;
    for (int at = 0; at < setters.size(); at++) {
      Setter setter = setters.get(at);
      try {
        setter.action.set(isStale);
      } catch (ClException e) {
        throw Binder.notSet(e, setter.index, step);
      }
    }
  }

  private long takeLocal(Argument.ComputedLocal local, Evaluator count) {
    try {
      long units = count.whole();
      long most = (local.freeBytes() - localBytes) / local.unitBytes();
      if (units < 1 || units > most) {
        throw count.failure(
            "is " + units, "This local buffer can have a size of 1 to %d.".formatted(most));
      }
      localBytes += units * local.unitBytes();
      return units * local.unitBytes();
    } catch (ExpressionException e) {
      throw e.inArgument(local.name());
    }
  }

  @Override
  public void close() {
    views.forEach(SubBuffer::release);
  }

  /**
   * A view as a kernel takes it. A launch holds on to its sub-buffer, so the next can replace it.
   */
  private static final class SubBuffer {
    private record Extent(Stored buffer, long offset, long bytes) {}

    private final Region region;
    private final long alignment;
    private @Nullable Extent extent;
    private @Nullable Memory memory;

    SubBuffer(Region region, Context context) {
      this.region = region;
      this.alignment =
          Math.max(
              1, context.devices().getFirst().info().number("mem_base_addr_align") / Byte.SIZE);
    }

    void check() {
      if (region.isConstant()) {
        var _ = evaluate();
      }
    }

    private Extent evaluate() {
      long offset = region.offsetBytes();
      long bytes = region.bytes(offset);
      if (bytes > 0) {
        region.requireAligned(offset, alignment);
      }
      return new Extent(region.buffer(), offset, bytes);
    }

    void setAs(Kernel kernel, int index, boolean isStale) {
      Extent now = evaluate();
      if (!now.equals(extent)) {
        release();
        // No sub-buffer can be empty.
        memory = now.bytes == 0 ? null : now.buffer.memory().part(now.offset, now.bytes);
        extent = now;
      } else if (!isStale) {
        return;
      }
      if (memory == null) {
        kernel.setNull(index);
      } else {
        kernel.setMemory(index, memory);
      }
    }

    void release() {
      if (memory != null) {
        memory.close();
        memory = null;
      }
    }
  }
}
