package io.clserve.shared.protocol;

import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Scope;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.Scalars;
import java.lang.foreign.MemorySegment;

/** Evaluates an {@link Argument.Computed} to the bytes that the device takes. */
public final class ComputedValue {
  private final Argument.Computed argument;
  private final Evaluator[] values;
  private final byte[] bytes;
  private final MemorySegment memory;

  public ComputedValue(Argument.Computed argument, Scope loopVariables) {
    this.argument = argument;
    this.values =
        argument.values().stream()
            .map(value -> value.bind(loopVariables))
            .toArray(Evaluator[]::new);
    this.bytes = new byte[argument.dtype().bytes() * (values.length == 3 ? 4 : values.length)];
    this.memory = MemorySegment.ofArray(bytes);
  }

  /** Evaluates it for the variables' present values, and says whether that changed it. */
  public boolean update() {
    DType dtype = argument.dtype();
    boolean changed = false;
    try {
      for (int index = 0; index < values.length; index++) {
        long bits = bits(values[index], dtype);
        changed |= bits != Scalars.read(memory, dtype, index);
        Scalars.write(memory, dtype, index, bits);
      }
    } catch (ExpressionException e) {
      throw e.inArgument(argument.name());
    }
    return changed;
  }

  /** Its bytes as of the last update. The next one overwrites them. */
  public byte[] bytes() {
    return bytes;
  }

  /** Both in turn. */
  public byte[] evaluate() {
    var _ = update();
    return bytes;
  }

  private static long bits(Evaluator evaluator, DType dtype) {
    try {
      if (!dtype.isFloat()) {
        return Scalars.fromLong(evaluator.whole(), dtype);
      }
      Value value = evaluator.value();
      return value instanceof Value.Whole(long whole)
          ? Scalars.fromLong(whole, dtype)
          : Scalars.fromDouble(value.toDouble(), dtype);
    } catch (Scalars.DoesNotFit _) {
      throw evaluator.failure(
          "is " + evaluator.value(),
          dtype.isFloat()
              ? "That is too large for %s (%s).".formatted(dtype.clName(), dtype)
              : "The type %s (%s) holds %d to %s."
                  .formatted(
                      dtype.clName(), dtype, dtype.min(), Long.toUnsignedString(dtype.max())));
    }
  }
}
