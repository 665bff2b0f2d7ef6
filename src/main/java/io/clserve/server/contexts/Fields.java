package io.clserve.server.contexts;

import io.clserve.server.formats.JsonInput;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.BatchCommand;
import io.clserve.shared.protocol.Bytes;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The fields of one command or argument, in any order. Each must be asked for once. */
final class Fields {
  private static final Set<String> TEXTS = Set.of("op", "name", "pattern", "color", "value");
  private static final Set<String> FLAGS = Set.of("profile", "normalized");
  private static final int MAX_TEXT_CHARS = 1 << 17;
  private static final int MAX_AXES = 3;

  private record Numbers(List<Long> values) {}

  private record Arguments(List<Fields> items) {}

  private final Map<String, Object> values = new HashMap<>();

  Fields(JsonInput in, String what) {
    in.members(what, name -> values.put(name, read(in, name)));
  }

  private static Object read(JsonInput in, String name) {
    if (TEXTS.contains(name)) {
      return in.text(name, MAX_TEXT_CHARS, () -> wrong(name, "is too long"));
    }
    if (FLAGS.contains(name)) {
      return in.flag(name);
    }
    if (name.equals("args")) {
      return new Arguments(in.list(() -> new Fields(in, name)));
    }
    return in.isArray() ? new Numbers(in.list(() -> in.whole(name, 0))) : in.whole(name, 0);
  }

  boolean has(String name) {
    return values.containsKey(name);
  }

  long number(String name) {
    return take(name, Long.class, "a whole number");
  }

  long number(String name, long otherwise) {
    return has(name) ? number(name) : otherwise;
  }

  /** One of OpenCL's constants. */
  int constant(String name) {
    long value = number(name);
    if (value > Integer.MAX_VALUE) {
      throw wrong(name, "is no constant of OpenCL");
    }
    return (int) value;
  }

  /** One of some choices whose constants are consecutive. */
  <T> T choice(String name, int first, List<T> choices) {
    int index = constant(name) - first;
    if (index < 0 || index >= choices.size()) {
      throw wrong(name, "must be from %d to %d".formatted(first, first + choices.size() - 1));
    }
    return choices.get(index);
  }

  boolean flag(String name) {
    return has(name) && take(name, Boolean.class, "true or false");
  }

  String text(String name) {
    return take(name, String.class, "a string");
  }

  Bytes hex(String name) {
    try {
      return new Bytes(HexFormat.of().parseHex(text(name)));
    } catch (IllegalArgumentException _) {
      throw wrong(name, "must have two hexadecimal digits for each byte");
    }
  }

  /** A size for each of one to three axes. */
  List<Long> sizes(String name) {
    List<Long> sizes = take(name, Numbers.class, "an array").values;
    if (sizes.isEmpty() || sizes.size() > MAX_AXES) {
      throw wrong(name, "must have 1 to 3 numbers");
    }
    return sizes;
  }

  List<Long> sizes(String name, int axes) {
    List<Long> sizes = sizes(name);
    if (sizes.size() != axes) {
      throw wrong(name, "must have %d number(s)".formatted(axes));
    }
    return sizes;
  }

  BatchCommand.Triple triple(String name) {
    List<Long> sizes = sizes(name, MAX_AXES);
    return new BatchCommand.Triple(sizes.get(0), sizes.get(1), sizes.get(2));
  }

  List<Fields> arguments() {
    return has("args") ? take("args", Arguments.class, "an array").items : List.of();
  }

  private <T> T take(String name, Class<T> type, String expected) {
    Object value = values.remove(name);
    if (!type.isInstance(value)) {
      throw wrong(name, value == null ? "is missing" : "must be " + expected);
    }
    return type.cast(value);
  }

  void requireAllTaken() {
    if (!values.isEmpty()) {
      throw wrong(values.keySet().iterator().next(), "does not belong here");
    }
  }

  static Problem wrong(String name, String complaint) {
    return Problem.request(name, "%s %s.".formatted(Problem.quote(name), complaint));
  }
}
