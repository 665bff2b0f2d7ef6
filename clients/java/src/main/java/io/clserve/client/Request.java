package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonValue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a request, under the API's names. It is immutable: each method returns a new one.
 *
 * @param <T> the request's own type
 */
public abstract class Request<T extends Request<T>> {
  final Map<String, @Nullable Object> fields;
  private final Function<Map<String, @Nullable Object>, T> copy;

  Request(Map<String, @Nullable Object> fields, Function<Map<String, @Nullable Object>, T> copy) {
    this.fields = fields;
    this.copy = copy;
  }

  /**
   * Sets any field of the API, such as {@code device} or {@code repeat}.
   *
   * @param value a number, string, list, map or other request
   */
  public T set(String field, @Nullable Object value) {
    return copy.apply(with(fields, field, value));
  }

  /** Sets one member of a field that is an object. Arrays and NIO buffers become tensors. */
  T put(String field, String name, @Nullable Object value) {
    // The server would turn each of its bytes into one value of the kernel's type.
    if (value instanceof ByteBuffer) {
      throw new IllegalArgumentException(
          "The ByteBuffer for '%s' does not say what it holds. Give a view such as asFloatBuffer(), or Tensor.of(it) for 8-bit numbers."
              .formatted(name));
    }
    Optional<Tensor> tensor = Tensor.ofData(value);
    return set(field, with(members(field), name, tensor.isPresent() ? tensor.get() : value));
  }

  T append(String field, Object item) {
    var items =
        new ArrayList<Object>(fields.get(field) instanceof List<?> earlier ? earlier : List.of());
    items.add(item);
    return set(field, items);
  }

  /** The fields of a request, or of a map that stands for one. */
  static Map<?, ?> fieldsOf(@Nullable Object request) {
    return request instanceof Request<?> own
        ? own.fields
        : request instanceof Map<?, ?> map ? map : Map.of();
  }

  Map<?, ?> members(String field) {
    return fields.get(field) instanceof Map<?, ?> members ? members : Map.of();
  }

  static Map<String, @Nullable Object> with(
      Map<?, ?> members, String name, @Nullable Object value) {
    var all = new LinkedHashMap<String, @Nullable Object>();
    members.forEach((key, each) -> all.put(String.valueOf(key), each));
    all.put(name, value);
    return all;
  }

  /** Its fields, less the tensors that can travel beside the JSON. Those go into the map. */
  Map<String, @Nullable Object> split(Map<String, Tensor> tensors) {
    var json = new LinkedHashMap<String, @Nullable Object>(fields);
    for (String field : List.of("args", "buffers", "expect")) {
      if (fields.get(field) instanceof Map<?, ?> members) {
        var rest = new LinkedHashMap<Object, @Nullable Object>();
        members.forEach(
            (name, value) -> {
              if (value instanceof Tensor tensor) {
                tensors.put((field.equals("expect") ? "expect." : "") + name, tensor);
                if (field.equals("buffers")) {
                  rest.put(name, Map.of());
                }
              } else {
                rest.put(name, value);
              }
            });
        json.put(field, rest);
      }
    }
    if (fields.get("execution") instanceof Execution execution) {
      json.put("execution", execution.split(tensors));
    }
    return json;
  }

  @JsonValue
  Map<String, @Nullable Object> toJson() {
    return fields;
  }
}
