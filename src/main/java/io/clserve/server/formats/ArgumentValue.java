package io.clserve.server.formats;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An argument as the caller gave it, before the kernel's signature says what it means.
 *
 * @param settings the fields that only images and samplers have
 * @param expressions by field, the texts of those that hold an expression, and a view's offset
 */
public record ArgumentValue(
    @Nullable Content content,
    @Nullable DType dtype,
    @Nullable Shape shape,
    @Nullable Long length,
    @Nullable Long bytes,
    @Nullable String buffer,
    boolean isNull,
    Map<String, String> settings,
    Map<String, List<String>> expressions) {
  public static final ArgumentValue NULL =
      new ArgumentValue(null, null, null, null, null, null, true, Map.of());

  /** One without expressions. */
  public ArgumentValue(
      @Nullable Content content,
      @Nullable DType dtype,
      @Nullable Shape shape,
      @Nullable Long length,
      @Nullable Long bytes,
      @Nullable String buffer,
      boolean isNull,
      Map<String, String> settings) {
    this(content, dtype, shape, length, bytes, buffer, isNull, settings, Map.of());
  }

  public static ArgumentValue of(Content content) {
    return new ArgumentValue(content, null, null, null, null, null, false, Map.of());
  }

  /** Joins this description from the JSON with its data, which came as a file or tensor. */
  public ArgumentValue with(String name, ArgumentValue file) {
    requireNoStructs(name);
    if (content != null
        || buffer != null
        || isNull
        || (file.content == null && file.buffer == null)) {
      throw Problem.argument(
          name, "is given twice: as a file or tensor, and in the request. Send it once.");
    }
    var both = new HashMap<>(file.expressions);
    if (shape != null) {
      both.remove("shape");
    }
    both.putAll(expressions);
    return new ArgumentValue(
        file.content,
        file.dtype != null ? file.dtype : dtype,
        shape != null ? shape : file.shape,
        length,
        bytes,
        file.buffer,
        false,
        settings.isEmpty() ? file.settings : settings,
        both);
  }

  /** The same, with these sizes and no expression. */
  public ArgumentValue withSizes(
      @Nullable Shape newShape, @Nullable Long newLength, @Nullable Long newBytes) {
    return new ArgumentValue(
        content, dtype, newShape, newLength, newBytes, buffer, isNull, settings);
  }

  /** The same, for a place that takes only data. Text among its numbers is then a fault. */
  public ArgumentValue asData(String name) {
    for (String field : expressions.keySet()) {
      if (!field.equals("data")) {
        throw Problem.request(
            field,
            field.equals("offset")
                ? "%s has an 'offset', but only an execution's own steps take views."
                    .formatted(Problem.quote(name))
                : "The '%s' of %s must be given in whole numbers, since no expression can stand there."
                    .formatted(field, Problem.quote(name)));
      }
    }
    return withSizes(shape, length, bytes);
  }

  /** Without an offset, a length that is a number only says how long the whole buffer is. */
  public boolean isView() {
    return buffer != null
        && (expressions.containsKey("offset") || expressions.containsKey("length"));
  }

  public ArgumentValue withContent(@Nullable Content other, @Nullable DType type) {
    return new ArgumentValue(
        other, type, shape, length, bytes, buffer, isNull, settings, expressions);
  }

  /** The type that it states, or that its file does. */
  public @Nullable DType statedType() {
    return dtype != null
        ? dtype
        : content instanceof Content.Typed typed
            ? typed.dtype()
            : content instanceof Content.Picture picture ? picture.dtype() : null;
  }

  /** What its file says of its items, if it is untyped bytes. */
  public @Nullable Items items() {
    return dtype == null && content instanceof Content.Raw raw ? raw.items() : null;
  }

  /** Refuses objects that could only be structs' fields, where no struct is expected. */
  public void requireNoStructs(String name) {
    if (content instanceof Content.Structs structs) {
      throw structs.misplaced(name);
    }
  }

  /** Whether it is only bytes, which any type may read. */
  public boolean isUntyped() {
    return dtype == null && (content instanceof Content.Raw || (content == null && bytes != null));
  }

  public void requireSettingsAmong(String name, String kind, String... allowed) {
    for (String field : settings.keySet()) {
      if (!List.of(allowed).contains(field)) {
        throw Problem.argument(name, "is %s, which has no '%s'.".formatted(kind, field));
      }
    }
  }

  /** A setting that names a constant, in any case, and with or without OpenCL's prefix. */
  public <E extends Enum<E>> E setting(String name, String field, E otherwise) {
    String given = settings.get(field);
    if (given == null) {
      return otherwise;
    }
    List<E> constants = List.of(otherwise.getDeclaringClass().getEnumConstants());
    String bare = given.replaceFirst("(?i)^CLK?_(ADDRESS_|FILTER_)?", "");
    return constants.stream()
        .filter(constant -> constant.name().equalsIgnoreCase(bare))
        .findFirst()
        .orElseThrow(
            () ->
                Problem.argument(
                    name,
                    "has the unknown %s %s. %s"
                        .formatted(
                            field,
                            Problem.quote(given),
                            Names.suggest(given, constants.stream().map(Enum::name).toList()))));
  }
}
