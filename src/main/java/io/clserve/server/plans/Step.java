package io.clserve.server.plans;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.shared.expressions.Expression;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One step of a request. A plain execution is one launch. A request's list of steps is flat: a loop
 * is followed by its body.
 */
public sealed interface Step {
  /** The buffers that it names outside any argument. */
  default List<String> buffers() {
    return switch (this) {
      case Launch _, For _ -> List.of();
      case Fill fill -> List.of(fill.target.buffer);
      case Copy copy -> List.of(copy.from.buffer, copy.to.buffer);
      case Swap swap -> List.of(swap.first, swap.second);
      case While loop -> List.of(loop.buffer);
    };
  }

  /**
   * A launch of a kernel.
   *
   * @param program its own program, if it has one
   * @param positional its arguments, if they came as an array
   * @param sizes by their field: {@code global}, {@code local} or {@code offset}
   * @param inSweep if so, its offset rounds up too, and a size without a value is a bad work size
   */
  record Launch(
      @Nullable ProgramChoice program,
      @Nullable String kernel,
      Map<String, ArgumentValue> named,
      List<ArgumentValue> positional,
      Map<String, List<Expression>> sizes,
      boolean inSweep)
      implements Step {}

  record Fill(Range target, ArgumentValue value) implements Step {}

  record Copy(Range from, Range to) implements Step {}

  record Swap(String first, String second) implements Step {}

  sealed interface Loop extends Step {
    /** How many of the steps after it are its body. */
    int length();
  }

  record For(String variable, Expression from, Expression to, Expression by, int length)
      implements Loop {}

  record While(String buffer, Expression max, int length) implements Loop {}

  /** A whole buffer, or a view of it. */
  record Range(String buffer, @Nullable Expression offset, @Nullable Expression length) {}
}
