package io.clserve.worker;

import io.clserve.shared.expressions.Scope;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.ComputedValue;
import io.clserve.shared.protocol.Operation;
import java.util.function.Supplier;

/** A step that puts a command on the device, prepared to do so many times. */
sealed interface DeviceStep permits LaunchStep, DeviceStep.Fill, DeviceStep.Copy {
  /** Checks what no loop variable and no swap can change. This comes before any step runs. */
  void check();

  /** Enqueues its command on the timer's queue, and says whether it had one. */
  boolean enqueue(StepTimer timer, int step);

  final class Fill implements DeviceStep {
    private final Region target;
    private final Supplier<byte[]> pattern;

    Fill(Operation.Fill fill, StorageTable storage, Scope variables) {
      target = new Region(fill.target(), storage, variables);
      pattern =
          fill.value() instanceof Argument.Computed computed
              ? new ComputedValue(computed, variables)::evaluate
              : ((Argument.ByValue) fill.value()).bytes()::array;
    }

    @Override
    public void check() {
      if (target.isConstant()) {
        var _ = target.bytes(target.offsetBytes());
      }
    }

    @Override
    public boolean enqueue(StepTimer timer, int step) {
      long offset = target.offsetBytes();
      long bytes = target.bytes(offset);
      byte[] value = pattern.get();
      if (bytes > 0) {
        timer.add(step, timer.queueFor(step).fill(target.buffer().memory(), value, offset, bytes));
      }
      return bytes > 0;
    }
  }

  final class Copy implements DeviceStep {
    private final Region from;
    private final Region to;

    Copy(Operation.Copy copy, StorageTable storage, Scope variables) {
      from = new Region(copy.from(), storage, variables);
      to = new Region(copy.to(), storage, variables);
    }

    @Override
    public void check() {
      if (from.isConstant() && to.isConstant()) {
        var _ = bytes(from.offsetBytes(), to.offsetBytes());
      }
    }

    @Override
    public boolean enqueue(StepTimer timer, int step) {
      long fromOffset = from.offsetBytes();
      long toOffset = to.offsetBytes();
      long bytes = bytes(fromOffset, toOffset);
      if (bytes > 0) {
        timer.add(
            step,
            timer
                .queueFor(step)
                .copy(from.buffer().memory(), fromOffset, to.buffer().memory(), toOffset, bytes));
      }
      return bytes > 0;
    }

    private long bytes(long fromOffset, long toOffset) {
      long bytes =
          from.isOpenEnded() && !to.isOpenEnded() ? to.bytes(toOffset) : from.bytes(fromOffset);
      if (!to.isOpenEnded() && to.bytes(toOffset) != bytes) {
        throw to.problem(
            "cannot take the copy: %s would go into %s. Give both sides the same length, with a view such as {\"buffer\": ..., \"offset\": 0, \"length\": n}."
                .formatted(from.describe(bytes), to.describe(to.bytes(toOffset))));
      }
      from.requireRoom(fromOffset, bytes);
      to.requireRoom(toOffset, bytes);
      if (from.buffer().equals(to.buffer()) && Math.abs(fromOffset - toOffset) < bytes) {
        throw to.problem(
            "cannot take the copy: %s would go from byte %d to byte %d, and the two ranges overlap. Copy through another buffer."
                .formatted(from.describe(bytes), fromOffset, toOffset));
      }
      return bytes;
    }
  }
}
