package io.clserve.client;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One execution in many variants, each verified and timed. */
public final class Sweep extends Request<Sweep> {
  private Sweep(Map<String, @Nullable Object> fields) {
    super(fields, Sweep::new);
  }

  /** Starts from the execution to vary. */
  public static Sweep of(Execution execution) {
    return new Sweep(Map.of()).set("execution", execution);
  }

  /** Tries each value of a macro. */
  public Sweep varyDefine(String name, Object... values) {
    Map<?, ?> defines =
        members("vary").get("defines") instanceof Map<?, ?> earlier ? earlier : Map.of();
    return put("vary", "defines", with(defines, name, Arrays.asList(values)));
  }

  /** Tries each value of another axis, such as {@code local} or {@code device}. */
  public Sweep vary(String axis, Object... values) {
    return put("vary", axis, List.of(values));
  }

  /** Keeps only the variants for which an expression holds. */
  public Sweep where(String expression) {
    return append("where", expression);
  }

  /** Gives the right values of an output, as {@link Launch#arg} takes them. */
  public Sweep expect(String output, Object values) {
    return put("expect", output, values);
  }

  /** Sets the text with which its job is listed. */
  public Sweep label(String text) {
    return set("label", text);
  }
}
