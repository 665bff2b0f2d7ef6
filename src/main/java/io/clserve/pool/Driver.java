package io.clserve.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An installed OpenCL driver. Each worker loads only one, so that a broken driver cannot take
 * others down.
 *
 * @param library as the loader would open it, or null for whatever the loader finds by itself
 * @param variables what its workers' environment needs besides
 */
public record Driver(@Nullable String library, Map<String, String> variables) {
  public Driver(@Nullable String library) {
    this(library, Map.of());
  }

  /** The drivers that the environment names or that are registered, in the loader's order. */
  public static List<Driver> installed(Map<String, String> environment) throws IOException {
    var libraries =
        new LinkedHashSet<>(List.of(environment.getOrDefault("OCL_ICD_FILENAMES", "").split(":")));
    String vendors = environment.getOrDefault("OCL_ICD_VENDORS", "");
    Path registered = Path.of(vendors.isEmpty() ? "/etc/OpenCL/vendors" : vendors);
    if (Files.isDirectory(registered)) {
      try (Stream<Path> files = Files.list(registered)) {
        for (Path file : files.filter(Driver::isRegistration).sorted().toList()) {
          libraries.add(libraryIn(file));
        }
      }
    } else if (!vendors.isEmpty()) {
      libraries.add(isRegistration(registered) ? libraryIn(registered) : vendors);
    }
    libraries.remove("");
    return libraries.isEmpty()
        ? List.of(new Driver(null))
        : libraries.stream().map(Driver::new).toList();
  }

  private static boolean isRegistration(Path file) {
    return file.toString().endsWith(".icd") && Files.isReadable(file);
  }

  private static String libraryIn(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8).strip();
  }

  /** The folder it is installed under, which holds its headers and tools too. */
  Optional<Path> home() {
    return Optional.ofNullable(library)
        .map(Path::of)
        .filter(Path::isAbsolute)
        .map(Path::getParent)
        .map(
            folder ->
                folder.getNameCount() > 1 && (folder.endsWith("lib") || folder.endsWith("lib64"))
                    ? folder.getParent()
                    : folder);
  }

  @Override
  public String toString() {
    return requireNonNullElse(library, "the OpenCL loader");
  }
}
