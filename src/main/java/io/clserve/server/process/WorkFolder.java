package io.clserve.server.process;

import io.clserve.server.settings.Settings;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.commons.io.FileUtils;

/** This server's private temporary folder, which holds each worker's scratch folder. */
public final class WorkFolder implements AutoCloseable {
  private static final String PREFIX = "clserve-run-";
  private static final String LOCK = "lock";

  private final Path root;
  private final FileChannel lock;

  public WorkFolder(Settings settings) throws IOException {
    Path parent = Files.createDirectories(settings.workDir()).toRealPath();
    root = Files.createTempDirectory(parent, PREFIX);
    Path unnamed = Files.createTempFile(root, null, null);
    lock = FileChannel.open(unnamed, StandardOpenOption.WRITE);
    lock.lock();
    Files.move(unnamed, root.resolve(LOCK));
    try (DirectoryStream<Path> others = Files.newDirectoryStream(parent, PREFIX + "*")) {
      for (Path other : others) {
        if (!other.equals(root) && isAbandoned(other)) {
          remove(other);
        }
      }
    }
  }

  /** Whether a server of this user left it behind when it was killed. */
  private boolean isAbandoned(Path folder) {
    try (FileChannel other = FileChannel.open(folder.resolve(LOCK), StandardOpenOption.WRITE)) {
      return Files.getOwner(folder, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(root))
          && other.tryLock() != null;
    } catch (IOException _) {
      return false;
    }
  }

  Path newScratch() throws IOException {
    return Files.createTempDirectory(root, "worker-");
  }

  static void remove(Path folder) {
    FileUtils.deleteQuietly(folder.toFile());
  }

  @Override
  public void close() throws IOException {
    remove(root);
    lock.close();
  }
}
