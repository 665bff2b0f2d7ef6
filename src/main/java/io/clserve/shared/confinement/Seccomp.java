package io.clserve.shared.confinement;

import static io.clserve.shared.confinement.SeccompFilter.ENOSYS;
import static io.clserve.shared.confinement.SeccompFilter.EPERM;
import static io.clserve.shared.confinement.SeccompFilter.SKIP;

import io.clserve.shared.linux.Libc;
import java.util.List;

/** Refuses the system calls by which a process could reach beyond Landlock's paths. */
final class Seccomp {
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

  private static final String SCHEDULING =
      "sched_setparam 142 118, sched_setscheduler 144 119, sched_setaffinity 203 122, sched_setattr"
          + " 314 274";

  private static final int ALL_BITS = -1;
  private static final int NEW_NAMESPACES = 0x7e020000;
  private static final int O_TRUNC = 0x200;
  private static final int O_ACCMODE = 3;

  private Seccomp() {}

  static void install() {
    if (!SeccompFilter.isAvailable()) {
      return;
    }
    int pid = Libc.callInt("getpid");
    var filter = new SeccompFilter();
    filter.always(REFUSED, EPERM);
    // Their flags cannot be inspected. Callers fall back to clone and openat.
    filter.always("clone3 435 435, openat2 437 437", ENOSYS);
    filter.unless("clone 56 220", 0, NEW_NAMESPACES, List.of(0), EPERM);
    filter.unless(SIGNALLING, 0, ALL_BITS, List.of(pid), EPERM);
    filter.unless("prlimit64 302 261", 0, ALL_BITS, List.of(0), EPERM);
    // A filter cannot tell the worker's own threads from other processes, and pthread_create fails
    // if it cannot place a thread as a driver asked. So these seem to succeed.
    filter.unless(SCHEDULING, 0, ALL_BITS, List.of(0, pid), SKIP);
    // One of a pair of datagram sockets can send to any address. Streams (1) and packets (5)
    // cannot.
    filter.unless("socketpair 53 199", 1, 0xb, List.of(1), EPERM);
    // F_SETOWN and F_SETOWN_EX, FIOSETOWN and SIOCSPGRP aim SIGIO at another process.
    filter.when("fcntl 72 25", 1, ALL_BITS, List.of(8, 15), EPERM);
    filter.when("ioctl 16 29", 1, ALL_BITS, List.of(0x8901, 0x8902), EPERM);
    // O_TRUNC empties a file that is opened for reading (0) or for neither reading nor writing (3).
    // Landlock sees that only from ABI 3.
    List<Integer> truncating = List.of(O_TRUNC, O_TRUNC | 3);
    filter.when("open 2 -1", 1, O_TRUNC | O_ACCMODE, truncating, EPERM);
    filter.when("openat 257 56", 2, O_TRUNC | O_ACCMODE, truncating, EPERM);
    filter.install();
  }
}
