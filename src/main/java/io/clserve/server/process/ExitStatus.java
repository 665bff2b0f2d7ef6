package io.clserve.server.process;

import java.util.Set;

/** Reads why a worker's process has ended, from its status and its last output. */
record ExitStatus(Process process, OutputTail output) {
  private static final String DISK_FULL = "No space left on device";
  private static final int SIGNALLED = 128;
  private static final int KILLED = SIGNALLED + 9;
  private static final Set<Integer> FROM_OUTSIDE =
      Set.of(KILLED, SIGNALLED + 15, SIGNALLED + 2, SIGNALLED + 1);

  ExitReason reason() throws InterruptedException {
    return FROM_OUTSIDE.contains(process.exitValue())
        ? ExitReason.KILLED
        : diedOfFullDisk() ? ExitReason.FAULT : ExitReason.CRASH;
  }

  String describe() throws InterruptedException {
    if (diedOfFullDisk()) {
      return DISK_FULL;
    }
    int code = process.isAlive() ? KILLED : process.exitValue();
    return code > SIGNALLED
        ? "the process died of signal " + (code - SIGNALLED)
        : "the process exited with status " + code;
  }

  /** LLVM ends the process when it cannot write a file. */
  private boolean diedOfFullDisk() throws InterruptedException {
    return !process.isAlive() && process.exitValue() == 1 && output.text().contains(DISK_FULL);
  }
}
