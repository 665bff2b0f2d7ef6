package io.clserve.shared.expressions;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.IntStream;

/**
 * An expression bound to a scope. While all its steps give whole numbers, {@link #whole} and {@link
 * #holds} allocate nothing. Each method throws an {@link ExpressionException} that gives the
 * expression and its names' values.
 */
public final class Evaluator {
  private final Expression expression;
  private final Node root;
  private final Scope.Variable[] variables;
  private final Division division;
  private long slowEvaluations;

  Evaluator(Expression expression, Scope scope, Division division) {
    this.expression = expression;
    this.root = expression.root();
    this.division = division;
    List<String> names = expression.names();
    variables = new Scope.Variable[names.size()];
    for (int index = 0; index < variables.length; index++) {
      if (!scope.has(names.get(index))) {
        throw expression.unknown(names.get(index), scope.names());
      }
      variables[index] = scope.variable(names.get(index));
    }
  }

  public Value value() {
    long whole = root.whole(this);
    return whole == Node.NOT_WHOLE ? generalValue() : new Value.Whole(whole);
  }

  public long whole() {
    long whole = root.whole(this);
    if (whole != Node.NOT_WHOLE) {
      return whole;
    }
    Value value = generalValue();
    if (!Arithmetic.isIntegral(value)) {
      throw failure(
          "is " + value, "A whole number is needed: use // to round down, or ceil() to round up.");
    }
    try {
      return Arithmetic.whole(value);
    } catch (Arithmetic.Undefined e) {
      throw failure(e.getMessage(), "");
    }
  }

  /** Its value as a size, a count or a position, none of which can be negative. */
  public long size() {
    long size = whole();
    if (size < 0) {
      throw failure("is " + size, "It must be 0 or more.");
    }
    return size;
  }

  public boolean holds() {
    long whole = root.whole(this);
    return whole == Node.NOT_WHOLE ? generalValue().isTrue() : whole != 0;
  }

  public Expression expression() {
    return expression;
  }

  /**
   * A failure that reads "The expression 'n - 5' is -1, where n = 4. A size cannot be negative."
   *
   * @param complaint such as "is -1"
   * @param advice whole sentences, or nothing
   */
  public ExpressionException failure(String complaint, String advice) {
    String where = variables.length == 0 ? "" : ", where " + values();
    return Expression.failure(expression.text(), (complaint + where + ". " + advice).strip());
  }

  /** Its names with their values, such as "n = 4, len(x) = 12". */
  public String values() {
    return IntStream.range(0, variables.length)
        .mapToObj(index -> expression.names().get(index) + " = " + variables[index])
        .collect(joining(", "));
  }

  /** How often it has left the whole numbers, which makes an evaluation many times as slow. */
  public long slowEvaluations() {
    return slowEvaluations;
  }

  private Value generalValue() {
    slowEvaluations++;
    try {
      return root.value(this);
    } catch (Arithmetic.Undefined e) {
      throw failure(e.getMessage(), "");
    }
  }

  Scope.Variable variable(int index) {
    return variables[index];
  }

  Division division() {
    return division;
  }
}
