package io.clserve.server.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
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
  /** Libraries, linkers, headers and built-in functions, as PoCL, Mesa and ROCm install them. */
  private static final List<String> PREFIX_PARTS =
      List.of(
          "lib",
          "lib64",
          "libexec",
          "bin",
          "include",
          "etc/OpenCL",
          "share/pocl",
          "share/clc",
          "amdgcn",
          "llvm",
          "x86_64-conda-linux-gnu",
          "aarch64-conda-linux-gnu");

  /** This project's driver, whose devices are another server's, or this one's. */
  private static final String OWN_LIBRARY = "libclserve-opencl.so";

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
        : libraries.stream()
            .filter(library -> !library.contains(OWN_LIBRARY))
            .map(Driver::new)
            .toList();
  }

  private static boolean isRegistration(Path file) {
    return file.toString().endsWith(".icd") && Files.isReadable(file);
  }

  private static String libraryIn(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8).strip();
  }

  /**
   * What it reads, if it is named by its path: its own folder, and for one in {@code PREFIX/lib} or
   * just below, the parts of the prefix that drivers use. A prefix can be {@code ~/.local}.
   */
  List<Path> files() throws IOException {
    Path named = Path.of(requireNonNullElse(library, ""));
    if (!named.isAbsolute() || !Files.exists(named)) {
      return List.of();
    }
    var files = new LinkedHashSet<Path>();
    for (Path file : List.of(named, named.toRealPath())) {
      Path folder = requireNonNullElse(file.getParent(), file);
      files.add(file);
      files.add(folder);
      Stream.of(folder, requireNonNullElse(folder.getParent(), folder))
          .filter(each -> each.endsWith("lib") || each.endsWith("lib64"))
          .forEach(lib -> PREFIX_PARTS.forEach(part -> files.add(lib.resolveSibling(part))));
    }
    return List.copyOf(files);
  }

  @Override
  public String toString() {
    return requireNonNullElse(library, "the OpenCL loader");
  }
}
