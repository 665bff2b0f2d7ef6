package io.clserve.client;

import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The fields of one launch of a kernel. A size is a number, or an expression such as {@code
 * "len(x)"}.
 *
 * @param <T> the request's own type
 */
public abstract class Launch<T extends Launch<T>> extends Request<T> {
  Launch(Map<String, @Nullable Object> fields, Function<Map<String, @Nullable Object>, T> copy) {
    super(fields, copy);
  }

  /** Names the kernel, which a program with several needs. */
  public T kernel(String name) {
    return set("kernel", name);
  }

  /** Sets the global work size. */
  public T global(Object... sizes) {
    return set("global", Values.sizes(sizes));
  }

  /** Sets the size of a work-group. */
  public T local(Object... sizes) {
    return set("local", Values.sizes(sizes));
  }

  /**
   * Sets an argument by its parameter's name.
   *
   * @param value a number, an expression, a primitive array, a typed NIO buffer, a {@link Tensor},
   *     a {@link ResidentBuffer}, one of {@link Values}, or lists and maps as the API takes them
   */
  public T arg(String name, @Nullable Object value) {
    return put("args", name, value);
  }
}
