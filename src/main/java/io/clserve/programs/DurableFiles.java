package io.clserve.programs;

import static java.util.Objects.requireNonNull;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Writes files so that a reader sees the old one or the whole new one. */
final class DurableFiles {
  static final String PARTIAL = ".partial";

  private DurableFiles() {}

  /** With {@code sync}, the file survives a power cut. */
  static void replace(Path file, boolean sync, byte[]... parts) throws IOException {
    Path partial =
        Files.createTempFile(
            Files.createDirectories(requireNonNull(file.getParent())), null, PARTIAL);
    try {
      try (var out = new FileOutputStream(partial.toFile())) {
        for (byte[] part : parts) {
          out.write(part);
        }
        if (sync) {
          out.getFD().sync();
        }
      }
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }
}
