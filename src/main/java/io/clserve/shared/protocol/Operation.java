package io.clserve.shared.protocol;

import io.clserve.shared.expressions.Closure;
import io.clserve.shared.model.WorkSize;
import io.clserve.shared.model.WorkSizeRules;
import java.util.List;

/**
 * One step of a run. Storage is named by its place in the run's list. The list of steps is flat: a
 * loop is followed by its body.
 */
public sealed interface Operation {
  record Launch(String program, String kernel, List<Argument> arguments, WorkSize size)
      implements Operation {}

  /** A launch whose work size follows loop variables. */
  record VaryingLaunch(
      String program,
      String kernel,
      List<Argument> arguments,
      List<Closure> global,
      List<Closure> local,
      List<Closure> offset,
      WorkSizeRules rules)
      implements Operation {}

  /** The value is {@link Argument.ByValue} or {@link Argument.Computed}. */
  record Fill(View target, Argument value) implements Operation {}

  record Copy(View from, View to) implements Operation {}

  record Swap(int first, int second) implements Operation {}

  sealed interface Loop extends Operation {
    /** How many of the steps after it are its body. */
    int length();

    /** What decides its number of rounds. */
    List<Closure> bounds();
  }

  record For(String variable, Closure from, Closure to, Closure by, int length) implements Loop {
    @Override
    public List<Closure> bounds() {
      return List.of(from, to, by);
    }
  }

  record While(Command.Condition condition, Closure max, int length) implements Loop {
    @Override
    public List<Closure> bounds() {
      return List.of(max);
    }
  }
}
