package io.clserve.shared.confinement;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.clserve.shared.linux.Libc;
import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Limits the calling thread, and all that it starts, to some paths. */
final class Landlock {
  private static final int CREATE_RULESET = 444;
  private static final int ADD_RULE = 445;
  private static final int RESTRICT_SELF = 446;
  private static final int ASK_VERSION = 1;
  private static final int RULE_PATH_BENEATH = 1;
  private static final int O_PATH_CLOEXEC = 0x200000 | 0x80000;

  private static final long EXECUTE = 1;
  private static final long WRITE_FILE = 1 << 1;
  private static final long READ_FILE = 1 << 2;
  private static final long READ_DIR = 1 << 3;
  private static final long TRUNCATE = 1 << 14;
  private static final long IOCTL_DEVICE = 1 << 15;
  private static final long FILE_RIGHTS =
      EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEVICE;
  private static final long TCP = 3;
  private static final long SIGNALS_AND_ABSTRACT_SOCKETS = 3;

  private Landlock() {}

  /** The kernel's Landlock version, up to a limit, or 0 if it has none. */
  static int version(int most) {
    return Math.clamp(Libc.attempt("syscall", CREATE_RULESET, 0, 0, ASK_VERSION), 0, most);
  }

  /** Each rule is {@code r} or {@code w}, and a path. Paths that do not exist are skipped. */
  static void restrict(int maxVersion, List<String> rules) {
    int version = version(maxVersion);
    if (version == 0) {
      return;
    }
    int rightCount = version >= 5 ? 16 : version >= 3 ? 15 : version == 2 ? 14 : 13;
    long handled = (1L << rightCount) - 1;
    try (var arena = Arena.ofConfined()) {
      MemorySegment attributes =
          arena.allocateFrom(
              JAVA_LONG,
              handled,
              version >= 4 ? TCP : 0,
              version >= 6 ? SIGNALS_AND_ABSTRACT_SOCKETS : 0);
      int ruleset =
          Libc.callInt("syscall", CREATE_RULESET, attributes.address(), attributes.byteSize(), 0);
      for (String rule : rules) {
        String path = rule.substring(1);
        long descriptor = Libc.attempt("open", arena.allocateFrom(path).address(), O_PATH_CLOEXEC);
        if (descriptor >= 0) {
          long rights =
              (rule.startsWith("w") ? handled : EXECUTE | READ_FILE | READ_DIR)
                  & (new File(path).isDirectory() ? handled : FILE_RIGHTS);
          Libc.call(
              "syscall",
              ADD_RULE,
              ruleset,
              RULE_PATH_BENEATH,
              arena.allocateFrom(JAVA_LONG, rights, descriptor).address(),
              0);
        }
      }
      Libc.call("syscall", RESTRICT_SELF, ruleset, 0);
    }
  }
}
