package io.clserve.server.programs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.apache.commons.io.function.IOConsumer;

/** Writes files so that a reader sees the old one or the whole new one. */
public final class DurableFiles {
  static final String PARTIAL = ".partial";

  private DurableFiles() {}

  /** Removes what a killed server left half written, in a folder and those below it. */
  static void removePartials(Path folder) {
    // A newer one is being written, by this server or by another that shares the folder.
    removePartials(folder, ManagementFactory.getRuntimeMXBean().getStartTime());
  }

  /** The same for a folder that no other server can be writing to. */
  public static void removeAllPartials(Path folder) {
    removePartials(folder, Long.MAX_VALUE);
  }

  private static void removePartials(Path folder, long beforeMillis) {
    for (File file : requireNonNullElse(folder.toFile().listFiles(), new File[0])) {
      if (Files.isDirectory(file.toPath(), LinkOption.NOFOLLOW_LINKS)) {
        removePartials(file.toPath(), beforeMillis);
      } else if (file.getName().endsWith(PARTIAL) && file.lastModified() < beforeMillis) {
        file.delete();
      }
    }
  }

  static void replace(Path file, boolean sync, byte[]... parts) throws IOException {
    replace(file, sync, out -> IOConsumer.forEach(parts, out::write));
  }

  /** With {@code sync}, the file survives a power cut. */
  public static void replace(Path file, boolean sync, IOConsumer<OutputStream> content)
      throws IOException {
    Path folder = Files.createDirectories(requireNonNull(file.getParent()));
    Path partial = Files.createTempFile(folder, null, PARTIAL);
    try {
      try (var out = new FileOutputStream(partial.toFile())) {
        content.accept(out);
        if (sync) {
          out.getFD().sync();
        }
      }
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      if (sync) {
        syncNames(folder);
      }
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  private static void syncNames(Path folder) {
    try (FileChannel names = FileChannel.open(folder)) {
      names.force(true);
    } catch (IOException _) {
      // Some network file systems cannot sync a folder, and have made the rename durable.
    }
  }
}
