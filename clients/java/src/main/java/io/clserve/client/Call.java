package io.clserve.client;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A call of a published function. */
public final class Call extends Request<Call> {
  final String function;

  private Call(String function, Map<String, @Nullable Object> fields) {
    super(fields, (Map<String, @Nullable Object> changed) -> new Call(function, changed));
    this.function = function;
  }

  /** Calls the newest version. Another tenant's function is {@code OWNER.NAME}. */
  public static Call of(String name) {
    return new Call(Clserve.path("functions", name), Map.of());
  }

  /** Calls one version. */
  public static Call of(String name, int version) {
    return new Call(Clserve.path("functions", name) + "/versions/" + version, Map.of());
  }

  /** Sets an input or a parameter, to a value as {@link Launch#arg} takes it. */
  public Call arg(String name, Object value) {
    return put("args", name, value);
  }

  /** Sets the text with which its job is listed. */
  public Call label(String text) {
    return set("label", text);
  }
}
