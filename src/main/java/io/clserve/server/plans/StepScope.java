package io.clserve.server.plans;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.TypeMatcher;
import io.clserve.shared.expressions.Closure;
import io.clserve.shared.expressions.Division;
import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Scope;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.Bytes;
import io.clserve.shared.protocol.ComputedValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The names that one step sees, and what its expressions come to. */
record StepScope(RequestNames names, int step) {
  /** A buffer's or an image's value, with numbers for its sizes. */
  ArgumentValue sized(String argument, ArgumentValue value) {
    return names.sized(argument, value, step);
  }

  /** One field of a value as a closure, whether it came as a number or as an expression. */
  @Nullable Closure size(
      String argument, ArgumentValue value, String field, @Nullable Long number) {
    if (value.expressions().containsKey(field)) {
      return names.close(argument, value, field, step).getFirst();
    }
    return number == null ? null : Closure.of(number);
  }

  /** A field of the step. If it is constant, the check runs now, so that nothing runs in vain. */
  Closure field(String field, Expression expression, ToLongFunction<Evaluator> check) {
    try {
      return checked(expression, Division.EXACT, check);
    } catch (ExpressionException e) {
      throw e.inField(field);
    }
  }

  /** The axes of a launch's {@code global}, {@code local} or {@code offset}. */
  List<Closure> workSize(Step.Launch launch, String field) {
    Division division =
        field.equals("offset") && !launch.inSweep() ? Division.EXACT : Division.ROUND_UP;
    var axes = new ArrayList<Closure>();
    try {
      for (Expression axis : launch.sizes().getOrDefault(field, List.of())) {
        axes.add(checked(axis, division, Evaluator::size));
      }
    } catch (ExpressionException e) {
      throw launch.inSweep() ? e.inVariantsSize(field) : e.inField(field);
    }
    return axes;
  }

  private Closure checked(
      Expression expression, Division division, ToLongFunction<Evaluator> check) {
    if (expression.literal().orElse(0) > 0) {
      return new Closure(expression, division, Map.of());
    }
    Closure closure = names.close(expression, division, step);
    if (closure.isConstant()) {
      var _ = check.applyAsLong(closure.bindConstants());
    }
    return closure;
  }

  /** A scalar or a vector: its bytes, or how to compute them if it follows a loop variable. */
  Argument scalar(
      String argument, ArgumentValue value, ElementType element, Consumer<String> warnings)
      throws InterruptedException {
    DType dtype = element.dtype();
    List<String> texts = value.expressions().get("data");
    if (texts == null || dtype == null) {
      return new Argument.ByValue(
          new Bytes(new TypeMatcher(argument, sized(argument, value), element).single(warnings)));
    }
    if (texts.size() != element.width()) {
      throw Problem.argument(
          argument,
          "is of type %s, which takes %d value(s), but got %d."
              .formatted(element.name(), element.width(), texts.size()));
    }
    value.requireSettingsAmong(argument, "a number");
    if (value.expressions().size() > 1 || value.length() != null || value.bytes() != null) {
      throw Problem.argument(argument, "is a number, which has no size. Send the value itself.");
    }
    var computed =
        new Argument.Computed(argument, dtype, names.close(argument, value, "data", step));
    return computed.values().stream().allMatch(Closure::isConstant)
        ? new Argument.ByValue(new Bytes(new ComputedValue(computed, new Scope()).evaluate()))
        : computed;
  }
}
