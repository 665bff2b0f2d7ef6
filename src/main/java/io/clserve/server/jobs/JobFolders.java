package io.clserve.server.jobs;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.programs.DurableFiles;
import io.clserve.server.settings.Settings;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Which server owns which stored jobs. Each run of a server writes to a folder of its own under
 * {@code jobs}, and holds a file lock on it. A folder that can be locked is abandoned, and whoever
 * locks it has its jobs. So servers that share a data folder never run one job twice at once.
 */
@Component
final class JobFolders implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(JobFolders.class);
  private static final String LOCK = "lock";
  private static final long FULL_BELOW_BYTES = 1 << 20;

  private final Path root;

  /** False if the data folder can never take jobs, as opposed to being full. */
  private final boolean isUsable;

  /** Closing any channel to a lock's file would release the lock, so none is opened twice. */
  @GuardedBy("this")
  private final Map<Path, FileChannel> locks = new HashMap<>();

  @GuardedBy("this")
  private @Nullable Path own;

  JobFolders(Settings settings) {
    root = settings.dataDir().resolve("jobs");
    boolean usable = true;
    try {
      ownFolder();
    } catch (IOException e) {
      File data = settings.dataDir().toFile();
      usable = data.canWrite() && data.getUsableSpace() < FULL_BELOW_BYTES;
      LOG.warn(
          usable
              ? "New jobs are refused until the data folder's disk has room: {}"
              : "Jobs will not survive a restart, since the data folder cannot hold them: {}",
          e.toString());
    }
    isUsable = usable;
  }

  private synchronized Path ownFolder() throws IOException {
    while (own == null) {
      // Only its owner may enter it. Another server can take it first, for an abandoned one.
      Path folder = Files.createTempDirectory(Files.createDirectories(root), null);
      own = tryLock(folder) ? folder : null;
    }
    return own;
  }

  @GuardedBy("this")
  private boolean tryLock(Path folder) throws IOException {
    Path file = folder.resolve(LOCK);
    FileChannel lock = null;
    try {
      lock = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      // Its last owner may have removed it in between.
      if (lock.tryLock() != null && Files.exists(file)) {
        locks.put(folder, lock);
      }
    } catch (NoSuchFileException _) {
      // The same.
    } finally {
      if (!locks.containsKey(folder)) {
        IOUtils.closeQuietly(lock);
      }
    }
    return locks.containsKey(folder);
  }

  /** Where a new job goes. Null if jobs are kept in memory only. */
  @Nullable JobFiles filesFor(String id) throws IOException {
    return isUsable ? new JobFiles(ownFolder(), id) : null;
  }

  /** Takes over the folders of servers that have ended, and gives their jobs. */
  synchronized List<JobFiles> adopt() {
    var jobs = new ArrayList<JobFiles>();
    for (Path folder : foreignFolders()) {
      try {
        if (tryLock(folder)) {
          DurableFiles.removeAllPartials(folder);
          names(folder)
              .filter(name -> name.startsWith(Job.ID_KIND) && name.contains("."))
              .map(name -> name.substring(0, name.indexOf('.')))
              .distinct()
              .forEach(id -> jobs.add(new JobFiles(folder, id)));
        }
      } catch (IOException e) {
        LOG.debug("{} cannot be taken over: {}", folder, e.toString());
      }
    }
    return jobs;
  }

  /** Whether a folder that is not this server's has the job. */
  synchronized boolean isElsewhere(String id) {
    return foreignFolders().stream().anyMatch(folder -> new JobFiles(folder, id).exist());
  }

  @GuardedBy("this")
  private List<Path> foreignFolders() {
    Set<Path> held = locks.keySet();
    return names(root)
        .map(root::resolve)
        .filter(path -> isUsable && !held.contains(path) && Files.isDirectory(path))
        .toList();
  }

  private static Stream<String> names(Path folder) {
    return Stream.ofNullable(folder.toFile().list()).flatMap(Arrays::stream);
  }

  /** Removes the adopted folders whose last job has gone. */
  synchronized void removeEmpty() {
    for (Path folder : List.copyOf(locks.keySet())) {
      if (!folder.equals(own) && names(folder).allMatch(LOCK::equals)) {
        folder.resolve(LOCK).toFile().delete();
        folder.toFile().delete();
        IOUtils.closeQuietly(locks.remove(folder));
      }
    }
  }

  /** The locks of folders with jobs end with the process, when no job of its own can run on. */
  @Override
  public synchronized void close() {
    own = null;
    removeEmpty();
  }
}
