package io.clserve.shared.expressions;

import java.util.List;
import java.util.Map;

/**
 * An expression with the values of those names that stay the same. The others are loop variables,
 * which a worker supplies.
 */
public record Closure(Expression expression, Division division, Map<String, Value> constants) {
  public static Closure of(long number) {
    return new Closure(Expression.of(number), Division.EXACT, Map.of());
  }

  public boolean isConstant() {
    return constants.size() == expression.names().size();
  }

  /** The loop variables that it uses. */
  public List<String> variables() {
    return expression.names().stream().filter(name -> !constants.containsKey(name)).toList();
  }

  /** The value of one that {@link #isConstant}, as a whole number. */
  public long whole() {
    return expression.literal().orElseGet(() -> bindConstants().whole());
  }

  /** For one that {@link #isConstant}. */
  public Evaluator bindConstants() {
    return bind(new Scope());
  }

  /** The evaluator follows later changes to the loop variables. */
  public Evaluator bind(Scope loopVariables) {
    var scope = new Scope();
    for (String name : expression.names()) {
      Value constant = constants.get(name);
      if (constant == null) {
        scope.share(name, loopVariables);
      } else {
        scope.variable(name).set(constant);
      }
    }
    return expression.bind(scope, division);
  }
}
