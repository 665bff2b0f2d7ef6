package io.clserve.shared.confinement;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.clserve.shared.linux.Libc;
import io.clserve.shared.linux.UnixSocket;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Connects to the server, gives up all that a worker does not need, and replaces itself with a
 * command. Landlock binds one thread, so it takes an {@code execve} to get a process whose every
 * thread is bound.
 */
public final class Launcher {
  /** Where the command finds its control socket. */
  public static final int CONTROL_DESCRIPTOR = 100;

  private static final int PR_SET_PDEATHSIG = 1;
  private static final int PR_SET_NO_NEW_PRIVS = 38;
  private static final int SIGKILL = 9;
  private static final int RLIMIT_FSIZE = 1;
  private static final int RLIMIT_CORE = 4;
  private static final int CAPABILITY_VERSION_3 = 0x20080522;

  private Launcher() {}

  /** The arguments of {@link #main}. Without a policy, the command runs unconfined. */
  public static List<String> arguments(
      String socketName, @Nullable Policy policy, List<String> command) {
    var arguments = new ArrayList<>(List.of(socketName));
    if (policy != null) {
      arguments.add(Long.toString(policy.maxFileBytes()));
      arguments.add(Integer.toString(policy.maxLandlockAbi()));
      policy.readable().forEach(path -> arguments.add("r" + path));
      policy.writable().forEach(path -> arguments.add("w" + path));
    }
    arguments.add("--");
    arguments.addAll(command);
    return arguments;
  }

  public static void main(String[] argumentArray) {
    List<String> arguments = List.of(argumentArray);
    int command = arguments.indexOf("--") + 1;
    // A group of its own, to be killed as one, and out of reach of the terminal's Ctrl-C.
    Libc.call("setsid");
    // Standard input tells a worker of the server's end too, but a stopped worker does not read.
    Libc.call("prctl", PR_SET_PDEATHSIG, SIGKILL);
    UnixSocket control = UnixSocket.connect(arguments.getFirst());
    // With a long class path, the socket can get that very number.
    if (control.descriptor() != CONTROL_DESCRIPTOR) {
      Libc.call("dup2", control.descriptor(), CONTROL_DESCRIPTOR);
      control.close();
    }
    limit(RLIMIT_CORE, 0);
    if (command > 2) {
      confine(arguments.subList(1, command - 1));
    }
    var pointers = new long[arguments.size() - command + 1];
    for (int i = command; i < arguments.size(); i++) {
      pointers[i - command] = Arena.global().allocateFrom(arguments.get(i)).address();
    }
    Libc.call("execv", pointers[0], Arena.global().allocateFrom(JAVA_LONG, pointers).address());
  }

  private static void confine(List<String> policy) {
    limit(RLIMIT_FSIZE, Long.parseLong(policy.getFirst()));
    Libc.call("prctl", PR_SET_NO_NEW_PRIVS, 1);
    Landlock.restrict(Integer.parseInt(policy.get(1)), policy.subList(2, policy.size()));
    // With no new privileges, not even root gets these back from execve.
    Libc.call(
        "capset",
        Arena.global().allocateFrom(JAVA_INT, CAPABILITY_VERSION_3, 0).address(),
        Arena.global().allocate(JAVA_INT, 6).address());
    Seccomp.install();
  }

  private static void limit(int resource, long value) {
    Libc.call(
        "setrlimit", resource, Arena.global().allocateFrom(JAVA_LONG, value, value).address());
  }
}
