package io.clserve.client;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A step of a pipeline. */
public final class Step extends Launch<Step> {
  private Step(Map<String, @Nullable Object> fields) {
    super(fields, Step::new);
  }

  /** Launches a kernel. */
  public static Step launch(String kernel) {
    return of("kernel", kernel);
  }

  /** Starts any other kind of step, such as {@code fill}, {@code swap} or {@code for}. */
  public static Step of(String field, Object value) {
    return new Step(Map.of()).set(field, value);
  }

  /** Adds a step to the body of a loop. */
  public Step step(Step step) {
    return append("steps", step);
  }
}
