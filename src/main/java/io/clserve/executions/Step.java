package io.clserve.executions;

import io.clserve.formats.Value;
import io.clserve.model.WorkSize;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One step of a request. A plain execution is one launch. */
public sealed interface Step {
  /**
   * A launch of a kernel.
   *
   * @param program its own program, if it has one
   * @param positional its arguments, if they came as an array
   * @param formulas in a sweep, the sizes as text by their field, from which each variant gets its
   *     own
   */
  record Launch(
      @Nullable ProgramChoice program,
      @Nullable String kernel,
      Map<String, Value> named,
      List<Value> positional,
      WorkSize size,
      Map<String, List<String>> formulas)
      implements Step {}

  record Fill(String buffer, Value value) implements Step {}
}
