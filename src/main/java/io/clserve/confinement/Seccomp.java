package io.clserve.confinement;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.clserve.linux.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.StringTokenizer;

/** Refuses the system calls by which a process could reach beyond Landlock's paths. */
final class Seccomp {
  private static final int PR_SET_SECCOMP = 22;
  private static final int MODE_FILTER = 2;
  private static final int EFAULT = 14;
  private static final boolean ARM = System.getProperty("os.arch").equals("aarch64");
  private static final int ARCHITECTURE = ARM ? 0xC00000B7 : 0xC000003E;

  private static final int LOAD = 0x20;
  private static final int AND = 0x54;
  private static final int JUMP_IF_EQUAL = 0x15;
  private static final int JUMP_IF_AT_LEAST = 0x35;
  private static final int RETURN = 0x06;
  private static final int ALLOW = 0x7fff0000;
  private static final int EPERM = 0x50001;
  private static final int ENOSYS = 0x50026;
  private static final int NUMBER_OFFSET = 0;
  private static final int ARCHITECTURE_OFFSET = 4;

  /**
   * Each call's name, its number on x86-64 and its number on Arm, where -1 means that it has none.
   */
  private static final String REFUSED =
      """
      socket 41 198, connect 42 203, bind 49 200, io_uring_setup 425 425, io_uring_enter 426 426,
      chmod 90 -1, fchmod 91 52, fchmodat 268 53, fchmodat2 452 452, chown 92 -1, fchown 93 55, lchown 94 -1,
      fchownat 260 54, truncate 76 45, utime 132 -1, utimes 235 -1, futimesat 261 -1, utimensat 280 88,
      setxattr 188 5, lsetxattr 189 6, fsetxattr 190 7, removexattr 197 14, lremovexattr 198 15,
      fremovexattr 199 16, setxattrat 463 463, removexattrat 466 466, file_setattr 469 469,
      setsid 112 157, setpgid 109 154, ptrace 101 117, process_vm_readv 310 270, process_vm_writev 311 271,
      pidfd_open 434 434, pidfd_getfd 438 438, pidfd_send_signal 424 424, tkill 200 130, setpriority 141 140,
      ioprio_set 251 30, unshare 272 97, setns 308 268, add_key 248 217, request_key 249 218, keyctl 250 219,
      bpf 321 280, perf_event_open 298 241, userfaultfd 323 282, shmget 29 194, shmat 30 196, shmctl 31 195,
      semget 64 190, semop 65 193, semctl 66 191, semtimedop 220 192, msgget 68 186, msgsnd 69 189,
      msgrcv 70 188, msgctl 71 187, mq_open 240 180, mq_unlink 241 181, syslog 103 116\
      """;

  private static final String SIGNALLING =
      "kill 62 129, tgkill 234 131, rt_sigqueueinfo 129 138, rt_tgsigqueueinfo 297 240";

  private final List<Long> program = new ArrayList<>();

  private Seccomp() {}

  /** A kernel with filters faults on the missing program; one without rejects the mode. */
  static boolean isAvailable() {
    return Libc.attempt("prctl", PR_SET_SECCOMP, MODE_FILTER, 0) == -EFAULT;
  }

  static void install() {
    if (isAvailable()) {
      long[] filter = new Seccomp().filter(Libc.callInt("getpid"));
      MemorySegment instructions = Arena.global().allocateFrom(JAVA_LONG, filter);
      Libc.call(
          "prctl",
          PR_SET_SECCOMP,
          MODE_FILTER,
          Arena.global().allocateFrom(JAVA_LONG, filter.length, instructions.address()).address());
    }
  }

  private long[] filter(int pid) {
    add(LOAD, ARCHITECTURE_OFFSET, 0, 0);
    add(JUMP_IF_EQUAL, ARCHITECTURE, 1, 0);
    add(RETURN, EPERM, 0, 0);
    add(LOAD, NUMBER_OFFSET, 0, 0);
    int x32Calls = 0x40000000;
    add(JUMP_IF_AT_LEAST, x32Calls, 0, 1);
    add(RETURN, EPERM, 0, 0);
    refuse(REFUSED, EPERM);
    // Its flags cannot be inspected. The C library falls back to clone.
    refuse("clone3 435 435", ENOSYS);
    int newNamespaces = 0x7e020000;
    decide("clone 56 220", 0, newNamespaces, 0, ALLOW, EPERM);
    decide(SIGNALLING, 0, -1, pid, ALLOW, EPERM);
    decide("prlimit64 302 261", 0, -1, 0, ALLOW, EPERM);
    // One of a pair of datagram sockets can send to any address. Streams (1) and packets (5)
    // cannot.
    decide("socketpair 53 199", 1, 0xb, 1, ALLOW, EPERM);
    // F_SETOWN and F_SETOWN_EX, FIOSETOWN and SIOCSPGRP aim SIGIO at another process.
    refuseCommands("fcntl 72 25", 8, 15);
    refuseCommands("ioctl 16 29", 0x8901, 0x8902);
    add(RETURN, ALLOW, 0, 0);
    return program.stream().mapToLong(Long::longValue).toArray();
  }

  private void refuse(String calls, int result) {
    for (int number : numbers(calls)) {
      add(JUMP_IF_EQUAL, number, 0, 1);
      add(RETURN, result, 0, 0);
    }
  }

  /** Decides by whether the masked argument has a value. */
  private void decide(String calls, int argument, int mask, int value, int ifEqual, int otherwise) {
    for (int number : numbers(calls)) {
      add(JUMP_IF_EQUAL, number, 0, 5);
      loadArgument(argument);
      add(AND, mask, 0, 0);
      add(JUMP_IF_EQUAL, value, 0, 1);
      add(RETURN, ifEqual, 0, 0);
      add(RETURN, otherwise, 0, 0);
    }
  }

  private void refuseCommands(String call, int first, int second) {
    add(JUMP_IF_EQUAL, numbers(call).getFirst(), 0, 5);
    loadArgument(1);
    add(JUMP_IF_EQUAL, first, 1, 0);
    add(JUMP_IF_EQUAL, second, 0, 1);
    add(RETURN, EPERM, 0, 0);
    add(RETURN, ALLOW, 0, 0);
  }

  private void loadArgument(int index) {
    add(LOAD, 16 + Long.BYTES * index, 0, 0);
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
