package io.clserve.shared.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Calls the C library. On 64-bit Linux every integer and pointer argument travels in a register, so
 * one method handle serves all functions. Each further handle would add to the start of every
 * worker.
 */
public final class Libc {
  public static final int EAGAIN = 11;
  private static final int EINTR = 4;

  private static final Linker LINKER = Linker.nativeLinker();
  private static final MethodHandle CALL =
      LINKER.downcallHandle(
          FunctionDescriptor.of(
              JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
          Linker.Option.captureCallState("errno"));
  private static final StructLayout STATE = Linker.Option.captureStateLayout();
  private static final long ERRNO =
      STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
  private static final Map<String, MemorySegment> FUNCTIONS = new ConcurrentHashMap<>();

  private Libc() {}

  /** Calls a function that reports failure as -1, and throws for that. */
  public static long call(String function, long... arguments) {
    long result = attempt(function, arguments);
    if (result < 0) {
      throw new SystemCallException(function, (int) -result);
    }
    return result;
  }

  /** The same, for a function that returns {@code int}. */
  public static int callInt(String function, long... arguments) {
    return (int) call(function, arguments);
  }

  /** Calls a function that reports failure as -1, and returns the negated error number for that. */
  public static long attempt(String function, long... arguments) {
    MemorySegment address =
        FUNCTIONS.computeIfAbsent(function, LINKER.defaultLookup()::findOrThrow);
    long[] a = Arrays.copyOf(arguments, 6);
    try (var arena = Arena.ofConfined()) {
      MemorySegment state = arena.allocate(STATE);
      while (true) {
        long result = (long) CALL.invokeExact(address, state, a[0], a[1], a[2], a[3], a[4], a[5]);
        if ((int) result != -1) {
          // A function that returns int leaves the upper half undefined; addresses have no sign
          // bit.
          return result & Long.MAX_VALUE;
        }
        int errno = state.get(JAVA_INT, ERRNO);
        if (errno != EINTR) {
          return -errno;
        }
      }
    } catch (Throwable e) {
      throw new IllegalStateException("Calling " + function, e);
    }
  }

  public static void close(int descriptor) {
    attempt("close", descriptor);
  }

  /** Waits until the descriptor has data or is closed; -1 waits without limit. */
  public static boolean awaitReadable(int descriptor, int timeoutMillis) {
    try (var arena = Arena.ofConfined()) {
      int pollIn = 1;
      return callInt(
              "poll", arena.allocateFrom(JAVA_INT, descriptor, pollIn).address(), 1, timeoutMillis)
          > 0;
    }
  }

  static String describe(int errno) {
    return MemorySegment.ofAddress(call("strerror", errno)).reinterpret(256).getString(0);
  }
}
