package io.clserve.shared.confinement;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.clserve.shared.linux.Libc;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.StringTokenizer;

/**
 * Assembles a seccomp filter, which allows what no rule names. Calls are given as text, with commas
 * between: each one's name, its number on x86-64 and its number on Arm, or -1 where it has none.
 */
final class SeccompFilter {
  static final boolean ARM = System.getProperty("os.arch").equals("aarch64");

  static final int ALLOW = 0x7fff0000;
  static final int EPERM = 0x50001;
  static final int ENOSYS = 0x50026;

  /** The call does nothing, and returns 0. */
  static final int SKIP = 0x50000;

  /** The call does nothing, and its thread gets SIGSYS. */
  static final int TRAP = 0x30000;

  private static final int PR_SET_SECCOMP = 22;
  private static final int MODE_FILTER = 2;
  private static final int SECCOMP_CALL = ARM ? 277 : 317;
  private static final int SET_MODE_FILTER = 1;
  private static final int ALL_THREADS = 1;
  private static final int EFAULT = 14;
  private static final int ARCHITECTURE = ARM ? 0xC00000B7 : 0xC000003E;
  private static final int X32_CALLS = 0x40000000;

  private static final int LOAD = 0x20;
  private static final int AND = 0x54;
  private static final int JUMP_IF_EQUAL = 0x15;
  private static final int JUMP_IF_AT_LEAST = 0x35;
  private static final int RETURN = 0x06;
  private static final int NUMBER_OFFSET = 0;
  private static final int ARCHITECTURE_OFFSET = 4;
  private static final int ARGUMENTS_OFFSET = 16;

  private final List<Long> program = new ArrayList<>();

  SeccompFilter() {
    add(LOAD, ARCHITECTURE_OFFSET, 0, 0);
    add(JUMP_IF_EQUAL, ARCHITECTURE, 1, 0);
    add(RETURN, EPERM, 0, 0);
    add(LOAD, NUMBER_OFFSET, 0, 0);
    add(JUMP_IF_AT_LEAST, X32_CALLS, 0, 1);
    add(RETURN, EPERM, 0, 0);
  }

  /** A kernel with filters faults on the missing program; one without rejects the mode. */
  static boolean isAvailable() {
    return Libc.attempt("prctl", PR_SET_SECCOMP, MODE_FILTER, 0) == -EFAULT;
  }

  void always(String calls, int result) {
    for (int number : numbers(calls)) {
      add(JUMP_IF_EQUAL, number, 0, 1);
      add(RETURN, result, 0, 0);
    }
  }

  /** Gives the result if the masked argument has one of the values. */
  void when(String calls, int argument, int mask, List<Integer> values, int result) {
    decide(calls, argument, mask, values, result, ALLOW);
  }

  /** Gives the result if the masked argument has none of the values. */
  void unless(String calls, int argument, int mask, List<Integer> values, int result) {
    decide(calls, argument, mask, values, ALLOW, result);
  }

  private void decide(
      String calls, int argument, int mask, List<Integer> values, int ifAny, int otherwise) {
    for (int number : numbers(calls)) {
      add(JUMP_IF_EQUAL, number, 0, values.size() + 4);
      add(LOAD, ARGUMENTS_OFFSET + Long.BYTES * argument, 0, 0);
      add(AND, mask, 0, 0);
      for (int i = 0; i < values.size(); i++) {
        add(JUMP_IF_EQUAL, values.get(i), values.size() - i, 0);
      }
      add(RETURN, otherwise, 0, 0);
      add(RETURN, ifAny, 0, 0);
    }
  }

  /** Binds the calling thread, and all that it starts. */
  void install() {
    Libc.call("prctl", PR_SET_SECCOMP, MODE_FILTER, finish());
  }

  void installInAllThreads() {
    Libc.call("syscall", SECCOMP_CALL, SET_MODE_FILTER, ALL_THREADS, finish());
  }

  /** The address of a {@code struct sock_fprog}. */
  private long finish() {
    add(RETURN, ALLOW, 0, 0);
    long[] instructions = program.stream().mapToLong(Long::longValue).toArray();
    long address = Arena.global().allocateFrom(JAVA_LONG, instructions).address();
    return Arena.global().allocateFrom(JAVA_LONG, instructions.length, address).address();
  }

  private static List<Integer> numbers(String calls) {
    var numbers = new ArrayList<Integer>();
    for (var words = new StringTokenizer(calls, " ,\n"); words.hasMoreTokens(); ) {
      List<String> call = List.of(words.nextToken(), words.nextToken(), words.nextToken());
      int number = Integer.parseInt(call.get(ARM ? 2 : 1));
      if (number >= 0) {
        numbers.add(number);
      }
    }
    return numbers;
  }

  /** A {@code struct sock_filter}. */
  private void add(int code, int operand, int skipIfTrue, int skipIfFalse) {
    program.add(code | (long) skipIfTrue << 16 | (long) skipIfFalse << 24 | (long) operand << 32);
  }
}
