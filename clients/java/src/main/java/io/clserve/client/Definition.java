package io.clserve.client;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A function to publish: an execution, and the contract that its callers see. */
public final class Definition extends Request<Definition> {
  private Definition(Map<String, @Nullable Object> fields) {
    super(fields, Definition::new);
  }

  /** Starts from an execution, whose data become the function's constants. */
  public static Definition of(Execution execution) {
    return new Definition(Map.of()).set("execution", execution);
  }

  /**
   * Declares an input.
   *
   * @param shape numbers, and names that the execution can use; none for any shape
   */
  public Definition input(String name, Object... shape) {
    return put("inputs", name, shape.length == 0 ? Map.of() : Map.of("shape", Values.sizes(shape)));
  }

  /**
   * Declares a number that the execution can use by name. Without a default, a call must set it.
   */
  public Definition param(String name, @Nullable Number byDefault) {
    return put("params", name, byDefault);
  }
}
