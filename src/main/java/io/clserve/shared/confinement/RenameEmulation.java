package io.clserve.shared.confinement;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.clserve.shared.linux.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/**
 * Lets a confined process rename a file into another folder. Landlock's ABI 1 (Linux 5.13 to 5.18)
 * refuses that with EXDEV, and PoCL can build nothing without it. A seccomp filter turns {@code
 * rename} into a signal, whose handler copies the file instead, with no more rights than its
 * caller.
 */
public final class RenameEmulation {
  private static final int SIGSYS = 31;
  private static final int SA_SIGINFO = 4;
  private static final int SIGACTION_BYTES = 152;
  private static final int SIGACTION_FLAGS_OFFSET = 136;
  private static final int AT_FDCWD = -100;
  private static final int EXDEV = 18;
  private static final int PATH_MAX = 4096;
  private static final int RENAMEAT2 = SeccompFilter.ARM ? 276 : 316;

  // The places of registers in a ucontext_t.
  private static final int FROM_OFFSET = SeccompFilter.ARM ? 192 : 104;
  private static final int TO_OFFSET = SeccompFilter.ARM ? 208 : 112;
  private static final int RESULT_OFFSET = SeccompFilter.ARM ? 184 : 144;
  private static final int CONTEXT_BYTES = 256;

  private RenameEmulation() {}

  /** Does nothing where such a rename works, as tried in the working folder. */
  public static void installIfNeeded() throws IOException {
    Path folder = Files.createDirectory(Path.of("rename-test"));
    Path file = Files.createFile(folder.resolve("renamed"));
    if (rename(file, file.getFileName()) != -EXDEV) {
      return;
    }
    MemorySegment action = Arena.global().allocate(SIGACTION_BYTES, Long.BYTES);
    action.set(ADDRESS, 0, handler());
    action.set(JAVA_INT, SIGACTION_FLAGS_OFFSET, SA_SIGINFO);
    Libc.call("sigaction", SIGSYS, action.address(), 0);

    var filter = new SeccompFilter();
    // On Arm, the C library's rename calls renameat.
    filter.always("rename 82 38", SeccompFilter.TRAP);
    // LLVM would put its crash handler in the place of this one.
    filter.when("rt_sigaction 13 134", 0, -1, List.of(SIGSYS), SeccompFilter.SKIP);
    filter.installInAllThreads();
  }

  private static MemorySegment handler() {
    var signature = FunctionDescriptor.ofVoid(JAVA_INT, ADDRESS, ADDRESS);
    try {
      MethodHandle method =
          MethodHandles.lookup()
              .findStatic(RenameEmulation.class, "onRename", signature.toMethodType());
      return Linker.nativeLinker().upcallStub(method, signature, Arena.global());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("onRename", e);
    }
  }

  /** The signal comes at the call of {@code rename} and nowhere else, so Java may run in it. */
  @SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // The kernel calls it.
  private static void onRename(int signal, MemorySegment info, MemorySegment context) {
    MemorySegment registers = context.reinterpret(CONTEXT_BYTES);
    Path from = pathAt(registers, FROM_OFFSET);
    Path to = pathAt(registers, TO_OFFSET);
    long result = rename(from, to);
    registers.set(JAVA_LONG, RESULT_OFFSET, result == -EXDEV ? moveByCopy(from, to) : result);
  }

  private static Path pathAt(MemorySegment registers, int offset) {
    return Path.of(registers.get(ADDRESS, offset).reinterpret(PATH_MAX).getString(0));
  }

  /** The copy gets its name last, so that no thread sees half a file. */
  private static long moveByCopy(Path from, Path to) {
    if (!Files.isRegularFile(from)) {
      return -EXDEV;
    }
    try {
      Path copy = to.resolveSibling("moving-" + Thread.currentThread().threadId());
      long result = rename(Files.copy(from, copy, StandardCopyOption.REPLACE_EXISTING), to);
      Files.delete(result == 0 ? from : copy);
      return result;
    } catch (IOException _) {
      return -EXDEV;
    }
  }

  /** By a system call that the filter leaves alone. Returns 0, or the negated error number. */
  private static long rename(Path from, Path to) {
    try (var arena = Arena.ofConfined()) {
      return Libc.attempt(
          "syscall",
          RENAMEAT2,
          AT_FDCWD,
          arena.allocateFrom(from.toString()).address(),
          AT_FDCWD,
          arena.allocateFrom(to.toString()).address(),
          0);
    }
  }
}
