package io.clserve.server.process;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Paths that no worker may read, even inside a folder that it may. Landlock can only grant, so such
 * a folder is granted as its other entries.
 */
final class PrivatePaths {
  private final List<Path> hidden;

  PrivatePaths(List<Path> paths) {
    hidden = paths.stream().map(PrivatePaths::real).toList();
  }

  /** Paths that cover the same as this one, less the private ones below it. */
  List<Path> removeFrom(Path path) {
    Path real = real(path);
    if (hidden.stream().noneMatch(each -> each.startsWith(real))) {
      return List.of(path);
    }
    if (hidden.contains(real)) {
      return List.of();
    }
    // Granting a link would grant its target, which the folder did not.
    return Stream.ofNullable(real.toFile().listFiles())
        .flatMap(Arrays::stream)
        .map(File::toPath)
        .filter(entry -> !Files.isSymbolicLink(entry))
        .flatMap(entry -> removeFrom(entry).stream())
        .toList();
  }

  /** With links resolved, as far as it exists yet. */
  private static Path real(Path path) {
    Path absolute = path.toAbsolutePath();
    try {
      return absolute.toRealPath();
    } catch (IOException _) {
      return real(requireNonNull(absolute.getParent())).resolve(absolute.getFileName()).normalize();
    }
  }
}
