package io.clserve.confinement;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * What a confined process may touch. A folder stands for all below it.
 *
 * @param readable may be read and executed
 * @param writable may be changed too
 */
public record Policy(List<Path> readable, List<Path> writable, long maxFileBytes) {
  /** The protections that this machine's kernel cannot enforce. Asking confines nothing. */
  public static List<String> missingProtections() {
    var missing = new ArrayList<String>();
    if (Landlock.version() == 0) {
      missing.add("file access (needs Landlock, Linux 5.13 or later)");
    }
    if (!Seccomp.isAvailable()) {
      missing.add("sockets, signals and other system calls (needs seccomp filters)");
    }
    return missing;
  }
}
