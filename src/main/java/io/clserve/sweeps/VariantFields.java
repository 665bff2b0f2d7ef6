package io.clserve.sweeps;

import io.clserve.devices.Selector;
import io.clserve.executions.ProgramFields;
import io.clserve.formats.JsonInput;
import io.clserve.formats.Value;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.settings.Limits;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Reads the two ways to give variants. */
final class VariantFields {
  private static final int MAX_DEFINES = 64;
  private static final int MAX_DEFINE_CHARS = 1024;

  /** One thing that varies, and its values, each as a variant of its own. */
  private record Axis(String name, List<Variant> values) {}

  private final Limits limits;
  private int listed;

  VariantFields(Limits limits) {
    this.limits = limits;
  }

  /** The cross product of {@code vary}, with the last axis changing fastest. */
  List<Variant> crossed(JsonInput in) {
    var axes = new ArrayList<Axis>();
    in.fields(
        "vary",
        List.of("defines", "local", "device"),
        field -> {
          switch (field) {
            case "defines" ->
                defines(
                    in,
                    name ->
                        axes.add(
                            new Axis(
                                name,
                                in.list(
                                    () ->
                                        new Variant(
                                            Map.of(name, define(name, in)),
                                            Map.of(),
                                            Map.of(),
                                            List.of(),
                                            null)))));
            case "local" ->
                axes.add(
                    new Axis(
                        field,
                        in.list(
                            () ->
                                new Variant(
                                    Map.of(),
                                    Map.of(field, size(field, in)),
                                    Map.of(),
                                    List.of(),
                                    null))));
            default ->
                axes.add(
                    new Axis(
                        field,
                        in.list(
                            () ->
                                new Variant(Map.of(), Map.of(), Map.of(), List.of(), device(in)))));
          }
        });
    List<Variant> product = List.of(Variant.NONE);
    for (Axis axis : axes) {
      if (axis.values.isEmpty()) {
        throw Problem.request(
            "vary",
            "'vary' has no values for %s, which leaves no variant."
                .formatted(Problem.quote(axis.name)));
      }
      requireCount((long) product.size() * axis.values.size());
      product =
          product.stream()
              .flatMap(earlier -> axis.values.stream().map(value -> both(earlier, value)))
              .toList();
    }
    return product;
  }

  private static Variant both(Variant first, Variant second) {
    var defines = new LinkedHashMap<>(first.defines());
    defines.putAll(second.defines());
    return new Variant(
        defines,
        second.sizes().isEmpty() ? first.sizes() : second.sizes(),
        Map.of(),
        List.of(),
        second.device() == null ? first.device() : second.device());
  }

  List<Variant> listed(JsonInput in) {
    List<Variant> variants = in.list(() -> variant(in));
    if (variants.isEmpty()) {
      throw Problem.request(
          "variants", "'variants' needs at least one. Leave it out for a benchmark.");
    }
    return variants;
  }

  private Variant variant(JsonInput in) {
    requireCount(++listed);
    var defines = new LinkedHashMap<String, Object>();
    var sizes = new LinkedHashMap<String, List<String>>();
    var named = new LinkedHashMap<String, Value>();
    var positional = new ArrayList<Value>();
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

  private void requireCount(long count) {
    if (count > limits.variants()) {
      throw Problem.tooLarge("The sweep", limits.variants(), "variants", "variants");
    }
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
  private static List<String> size(String field, JsonInput in) {
    List<String> size = in.isNull() ? List.of() : in.list(() -> in.word(field));
    if (size.size() > 3) {
      throw Problem.request(
          field, "'%s' has %d dimensions, but may have at most 3.".formatted(field, size.size()));
    }
    return size;
  }

  private Selector device(JsonInput in) {
    var fields = new ProgramFields(limits);
    fields.read("device", in);
    return fields.device();
  }
}
