package io.clserve.shared.expressions;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;

/** An expression that is malformed or has no value. The message is written for its author. */
public final class ExpressionException extends RuntimeException {
  private final boolean isUnknownName;

  ExpressionException(String message, boolean isUnknownName) {
    super(message, null, false, false);
    this.isUnknownName = isUnknownName;
  }

  /** As a fault of a request's field. */
  public Problem inField(String field) {
    return Problem.request(field, "In '%s': %s".formatted(field, getMessage()));
  }

  /** As a fault of one variant's work size, unless a name is unknown. */
  public Problem inVariantsSize(String field) {
    Problem fault = inField(field);
    return isUnknownName
        ? fault
        : new Problem(Code.INVALID_WORK_SIZE, fault.detail()).with("field", field);
  }

  /** As a fault in how a field of an argument is written. */
  public Problem inField(String argument, String field) {
    return Problem.request(field, inArgument(argument).detail()).with("argument", argument);
  }

  public Problem inArgument(String name) {
    return new Problem(
            Code.INVALID_ARGUMENT, "Argument " + Problem.quote(name) + ": " + getMessage())
        .with("argument", name);
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
