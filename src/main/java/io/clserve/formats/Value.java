package io.clserve.formats;

import io.clserve.model.DType;
import io.clserve.model.Names;
import io.clserve.model.Problem;
import io.clserve.model.Shape;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An argument as the caller gave it, before the kernel's signature says what it means.
 *
 * @param settings the fields that only images and samplers have
 */
public record Value(
    @Nullable Content content,
    @Nullable DType dtype,
    @Nullable Shape shape,
    @Nullable Long length,
    @Nullable Long bytes,
    @Nullable String buffer,
    boolean isNull,
    Map<String, String> settings) {

  public static final Value NULL = new Value(null, null, null, null, null, null, true, Map.of());

  public static Value of(Content content) {
    return new Value(content, null, null, null, null, null, false, Map.of());
  }

  /** This value, describing data that came beside it as a file or tensor. */
  public Value with(String name, Value file) {
    if (content != null || buffer != null || isNull || file.content == null) {
      throw Problem.argument(
          name, "is given twice: as a file or tensor, and in the request. Send it once.");
    }
    return new Value(
        file.content,
        file.dtype != null ? file.dtype : dtype,
        shape != null ? shape : file.shape,
        length,
        bytes,
        null,
        false,
        settings.isEmpty() ? file.settings : settings);
  }

  /** The type that it states, or that its file does. */
  public @Nullable DType statedType() {
    return dtype != null
        ? dtype
        : content instanceof Content.Typed typed
            ? typed.dtype()
            : content instanceof Content.Picture picture ? picture.dtype() : null;
  }

  /** The size of one struct, if it is untyped bytes that came as structs, or else 0. */
  public long itemBytes() {
    return dtype == null && content instanceof Content.Raw raw ? raw.itemBytes() : 0;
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
