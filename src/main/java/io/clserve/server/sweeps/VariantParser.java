package io.clserve.server.sweeps;

import io.clserve.server.devices.Selector;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.requests.ProgramParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Reads the two ways to give variants. */
final class VariantParser {
  private static final int MAX_DEFINES = 64;
  private static final int MAX_AXES = 2 * MAX_DEFINES;
  private static final int MAX_DEFINE_CHARS = 1024;

  private final Limits limits;
  private final List<String> warnings = new ArrayList<>();

  VariantParser(Limits limits) {
    this.limits = limits;
  }

  /** The cross product of {@code vary}, with the last axis changing fastest. */
  VariantSpace crossed(JsonInput in) {
    var axes = new ArrayList<List<Variant>>();
    in.fields(
        "vary",
        List.of("defines", "args", "local", "device"),
        field -> {
          switch (field) {
            case "defines" ->
                defines(in, name -> axes.add(axis(name, in, () -> defining(name, in))));
            case "args" ->
                in.members(field, name -> axes.add(axis(name, in, () -> passing(name, in))));
            case "local" -> axes.add(axis(field, in, () -> sizing(field, in)));
            default -> axes.add(axis(field, in, () -> placing(in)));
          }
        });
    if (axes.size() > MAX_AXES) {
      throw new Problem(Code.TOO_LARGE, "'vary' has more than %d axes.".formatted(MAX_AXES));
    }
    try {
      return new VariantSpace(axes, warnings);
    } catch (ArithmeticException _) {
      throw new Problem(
          Code.TOO_LARGE,
          "'vary' has 2^63 points or more, of which at most %d can run (clserve.limits.variants). Vary less."
              .formatted(limits.variants()));
    }
  }

  /** A value counts once, or it would run twice and have two votes for the reference. */
  private List<Variant> axis(String name, JsonInput in, Supplier<Variant> value) {
    List<Variant> values = in.list(value);
    if (values.isEmpty()) {
      throw Problem.request(
          "vary",
          "'vary' has no values for %s, which leaves no variant.".formatted(Problem.quote(name)));
    }
    var distinct = new LinkedHashMap<Object, Variant>();
    values.forEach(each -> distinct.putIfAbsent(each.identity(), each));
    if (distinct.size() < values.size()) {
      warnings.add(
          "'vary' repeats a value of %s. Each value counts once.".formatted(Problem.quote(name)));
    }
    return List.copyOf(distinct.values());
  }

  private static Variant defining(String name, JsonInput in) {
    return new Variant(Map.of(name, define(name, in)), Map.of(), Map.of(), List.of(), null);
  }

  private static Variant passing(String name, JsonInput in) {
    ArgumentValue value = in.value();
    if (!Variant.isShownWhole(value)) {
      throw Problem.request(
          "vary",
          "'vary' takes plain numbers and expressions for the argument %s. To vary data, list 'variants'."
              .formatted(Problem.quote(name)));
    }
    return new Variant(Map.of(), Map.of(), Map.of(name, value), List.of(), null);
  }

  private static Variant sizing(String field, JsonInput in) {
    return new Variant(Map.of(), Map.of(field, size(field, in)), Map.of(), List.of(), null);
  }

  private Variant placing(JsonInput in) {
    return new Variant(Map.of(), Map.of(), Map.of(), List.of(), device(in));
  }

  VariantSpace listed(JsonInput in) {
    List<Variant> variants = in.list(() -> variant(in));
    if (variants.isEmpty()) {
      throw Problem.request(
          "variants", "'variants' needs at least one. Leave it out for a benchmark.");
    }
    return new VariantSpace(List.of(variants), warnings);
  }

  private Variant variant(JsonInput in) {

    var defines = new LinkedHashMap<String, Object>();
    var sizes = new LinkedHashMap<String, List<Expression>>();
    var named = new LinkedHashMap<String, ArgumentValue>();
    var positional = new ArrayList<ArgumentValue>();
    var device = new ArrayList<Selector>();
    in.fields(
        "variants",
        List.of("defines", "global", "local", "args", "device"),
        field -> {
          switch (field) {
            case "defines" -> defines(in, name -> defines.put(name, define(name, in)));
            case "device" -> device.add(device(in));
            case "args" -> {
              if (in.isArray()) {
                positional.addAll(in.list(in::value));
              } else {
                in.members(field, name -> named.put(name, in.value()));
              }
            }
            default -> sizes.put(field, size(field, in));
          }
        });
    return new Variant(
        defines, sizes, named, positional, device.isEmpty() ? null : device.getFirst());
  }

  private static void defines(JsonInput in, Consumer<String> define) {
    var count = new AtomicInteger();
    in.members(
        "defines",
        name -> {
          if (count.incrementAndGet() > MAX_DEFINES) {
            throw new Problem(
                Code.TOO_LARGE,
                "A variant has more than %d defines. Put those that stay the same in 'options'."
                    .formatted(MAX_DEFINES));
          }
          if (!name.matches("[A-Za-z_]\\w{0,127}")) {
            throw Problem.request(
                "defines",
                "%s is not a macro's name. Give it without -D, as in {\"TILE\": 16}."
                    .formatted(Problem.quote(name)));
          }
          define.accept(name);
        });
  }

  private static Object define(String name, JsonInput in) {
    if (in.isNull()) {
      return Variant.UNDEFINED;
    }
    String text = in.word(name);
    if (text.length() > MAX_DEFINE_CHARS
        || text.endsWith("\\")
        || !text.matches("[^\\r\\n\\x00]*")) {
      throw Problem.request(
          "defines",
          "The value of %s must be one line of at most %d characters."
              .formatted(Problem.quote(name), MAX_DEFINE_CHARS));
    }
    if (in.isString()) {
      return text;
    }
    return text.matches("true|false") ? Boolean.valueOf(text) : Variant.numberOrText(text);
  }

  /** Null, like an empty list, leaves the local size to the driver. */
  private static List<Expression> size(String field, JsonInput in) {
    List<Expression> size = in.isNull() ? List.of() : in.list(() -> in.size(field));
    if (size.size() > 3) {
      throw Problem.request(
          field, "'%s' has %d dimensions, but may have at most 3.".formatted(field, size.size()));
    }
    return size;
  }

  private Selector device(JsonInput in) {
    var fields = new ProgramParser(limits);
    fields.read("device", in);
    return fields.device();
  }
}
