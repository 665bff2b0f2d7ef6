package io.clserve.shared.confinement;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * What a confined process may touch. A folder stands for all below it.
 *
 * @param readable may be read and executed
 * @param writable may be changed too
 * @param maxLandlockAbi the newest version of Landlock to use
 */
public record Policy(
    List<Path> readable, List<Path> writable, long maxFileBytes, int maxLandlockAbi) {
  /** Whether a folder lies in one that may be read. */
  public boolean allowsReading(Path folder) {
    try {
      Path real = folder.toRealPath();
      return readable.stream().anyMatch(each -> real.startsWith(each) || folder.startsWith(each));
    } catch (IOException _) {
      return false;
    }
  }

  /** The protections that this machine's kernel cannot enforce. Asking confines nothing. */
  public static List<String> missingProtections(int maxLandlockAbi) {
    var missing = new ArrayList<String>();
    if (Landlock.version(maxLandlockAbi) == 0) {
      missing.add("file access (needs Landlock, Linux 5.13 or later)");
    }
    if (!SeccompFilter.isAvailable()) {
      missing.add("sockets, signals and other system calls (needs seccomp filters)");
    }
    return missing;
  }
}
