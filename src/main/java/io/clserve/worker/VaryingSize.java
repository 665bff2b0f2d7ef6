package io.clserve.worker;

import io.clserve.shared.expressions.Closure;
import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Scope;
import io.clserve.shared.model.WorkSize;
import io.clserve.shared.model.WorkSizeRules;
import io.clserve.shared.protocol.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A work size that follows loop variables. It is built and checked only when it has changed. */
final class VaryingSize implements Supplier<WorkSize> {
  private final WorkSizeRules rules;
  private final Field global;
  private final Field local;
  private final Field offset;
  private @Nullable WorkSize size;

  VaryingSize(Operation.VaryingLaunch launch, Scope variables) {
    rules = launch.rules();
    global = new Field("global", launch.global(), variables);
    local = new Field("local", launch.local(), variables);
    offset = new Field("offset", launch.offset(), variables);
  }

  /** The same object for as long as the size is the same. */
  @Override
  public WorkSize get() {
    boolean changed = global.update();
    changed |= local.update();
    changed |= offset.update();
    if (changed || size == null) {
      size = rules.check(new WorkSize(global.toList(), local.toList(), offset.toList()));
    }
    return size;
  }

  private static final class Field {
    private final String name;
    private final Evaluator[] evaluators;
    private final long[] values;

    Field(String name, List<Closure> sizes, Scope variables) {
      this.name = name;
      this.evaluators = sizes.stream().map(each -> each.bind(variables)).toArray(Evaluator[]::new);
      this.values = new long[evaluators.length];
    }

    /** Says whether a value has changed. */
    boolean update() {
      boolean changed = false;
      try {
        for (int axis = 0; axis < values.length; axis++) {
          long value = evaluators[axis].size();
          changed |= value != values[axis];
          values[axis] = value;
        }
      } catch (ExpressionException e) {
        throw e.inField(name);
      }
      return changed;
    }

    List<Long> toList() {
      var list = new ArrayList<Long>(values.length);
      for (long value : values) {
        list.add(value);
      }
      return list;
    }
  }
}
