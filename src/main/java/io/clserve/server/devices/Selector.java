package io.clserve.server.devices;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.PlatformInfo;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Version;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which devices a caller wants. What is null or empty does not matter.
 *
 * @param platform an index, or part of a name
 * @param indexes places among the matches, which wrap around
 */
public record Selector(
    @Nullable String id,
    @Nullable DeviceType type,
    @Nullable String platform,
    @Nullable String name,
    @Nullable Version minVersion,
    @Nullable Version minPlatformVersion,
    List<String> extensions,
    long minMemoryBytes,
    List<Long> indexes) {

  public static final List<String> FIELDS =
      List.of(
          "type",
          "platform",
          "name",
          "minVersion",
          "minPlatformVersion",
          "extensions",
          "minMemoryBytes",
          "index");
  public static final Selector ANY = of(Map.of());

  /** From a type, or the id of a device or buffer. */
  public static Selector of(String word) {
    DeviceType type = typeNamed(word).orElse(null);
    return new Selector(
        type == null ? word : null, type, null, null, null, null, List.of(), 0, List.of());
  }

  /** From the values of each field, as a query string or a JSON object gives them. */
  public static Selector of(Map<String, List<String>> fields) {
    fields.keySet().forEach(field -> Names.requireField(field, FIELDS));
    return new Selector(
        null,
        one(fields, "type", "gpu, accelerator, cpu or custom", Selector::typeNamed),
        one(fields, "platform", "an index or part of a name", Optional::of),
        one(fields, "name", "part of a name", Optional::of),
        one(fields, "minVersion", "a version such as 2.0", Version::parse),
        one(fields, "minPlatformVersion", "a version such as 2.0", Version::parse),
        many(fields, "extensions").toList(),
        requireNonNullElse(
            one(fields, "minMemoryBytes", "a whole number of bytes", Selector::whole), 0L),
        many(fields, "index")
            .map(
                text ->
                    whole(text)
                        .orElseThrow(() -> wrong("index", "a whole number, 0 or more", text)))
            .toList());
  }

  private static <T> @Nullable T one(
      Map<String, List<String>> fields,
      String field,
      String expected,
      Function<String, Optional<T>> parse) {
    List<String> values = fields.getOrDefault(field, List.of());
    if (values.size() > 1) {
      throw wrong(field, "one value", values.toString());
    }
    return values.isEmpty()
        ? null
        : parse
            .apply(values.getFirst())
            .orElseThrow(() -> wrong(field, expected, values.getFirst()));
  }

  private static Stream<String> many(Map<String, List<String>> fields, String field) {
    return fields.getOrDefault(field, List.of()).stream()
        .flatMap(text -> Arrays.stream(text.split("[, ]")))
        .filter(word -> !word.isEmpty());
  }

  private static Problem wrong(String field, String expected, String got) {
    return Problem.request(
        field,
        "The device selector's '%s' must be %s, but is %s."
            .formatted(field, expected, Problem.quote(got)));
  }

  private static Optional<DeviceType> typeNamed(String word) {
    return Arrays.stream(DeviceType.values())
        .filter(type -> type.name().equalsIgnoreCase(word))
        .findFirst();
  }

  private static Optional<Long> whole(String text) {
    return text.matches("\\d{1,18}") ? Optional.of(Long.parseLong(text)) : Optional.empty();
  }

  /** Why the device is not wanted, or null if it is. Indexes play no part in this. */
  public @Nullable String objection(Device device) {
    DeviceInfo info = device.info();
    PlatformInfo its = device.platform().info();
    if (id != null && !id.equals(device.id())) {
      return "is not " + Problem.quote(id);
    }
    if (type != null && type != info.type()) {
      return "is not of type " + type;
    }
    if (platform != null
        && !whole(platform)
            .map(index -> index == device.platform().index())
            .orElse(contains(its.name(), platform))) {
      return "is on platform %d (%s), not %s"
          .formatted(device.platform().index(), its.name(), Problem.quote(platform));
    }
    if (name != null && !contains(info.name(), name)) {
      return "has the name '%s', without %s".formatted(info.name(), Problem.quote(name));
    }
    if (minVersion != null && !minVersion.isMetBy(info.version())) {
      return "has version '%s', below %s".formatted(info.version(), minVersion);
    }
    if (minPlatformVersion != null && !minPlatformVersion.isMetBy(its.version())) {
      return "has platform version '%s', below %s".formatted(its.version(), minPlatformVersion);
    }
    if (info.memoryBytes() < minMemoryBytes) {
      return "has %d bytes of memory, less than %d".formatted(info.memoryBytes(), minMemoryBytes);
    }
    return extensions.stream()
        .filter(extension -> !info.extensions().contains(extension))
        .findFirst()
        .map(extension -> "lacks the extension " + Problem.quote(extension))
        .orElse(null);
  }

  private static boolean contains(String whole, String part) {
    return whole.toLowerCase(Locale.ROOT).contains(part.toLowerCase(Locale.ROOT));
  }
}
