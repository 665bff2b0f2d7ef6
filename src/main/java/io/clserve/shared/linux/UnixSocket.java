package io.clserve.shared.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;

/**
 * A Unix stream socket in the abstract namespace. Unlike the JDK's, it passes descriptors and
 * survives {@code execve}.
 */
public final class UnixSocket implements AutoCloseable {
  public static final int NO_DESCRIPTOR = -1;
  private static final int AF_UNIX = 1;
  private static final int SOCK_STREAM = 1;
  private static final int SOCK_CLOEXEC = 0x80000;
  private static final int SOL_SOCKET = 1;
  private static final int SCM_RIGHTS = 1;
  private static final int SO_PEERCRED = 17;
  private static final int MSG_DONTWAIT = 0x40;
  private static final int MSG_DONTWAIT_NOSIGNAL = MSG_DONTWAIT | 0x4000;
  private static final int SHUT_RDWR = 2;
  private static final int CONTROL_BYTES = 24;
  private static final int CONTROL_LENGTH_OFFSET = 40;

  private final int descriptor;

  public UnixSocket(int descriptor) {
    this.descriptor = descriptor;
  }

  public static UnixSocket listen(String name) {
    var socket = open(SOCK_STREAM | SOCK_CLOEXEC, "bind", name);
    Libc.call("listen", socket.descriptor, 8);
    return socket;
  }

  /** Connects. The descriptor stays open across {@code execve}. */
  public static UnixSocket connect(String name) {
    return open(SOCK_STREAM, "connect", name);
  }

  /** Two that are connected to each other. */
  public static List<UnixSocket> pair() {
    try (var arena = Arena.ofConfined()) {
      MemorySegment ends = arena.allocate(JAVA_INT, 2);
      Libc.call("socketpair", AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.address());
      return ends.elements(JAVA_INT).map(end -> new UnixSocket(end.get(JAVA_INT, 0))).toList();
    }
  }

  private static UnixSocket open(int type, String function, String name) {
    var socket = new UnixSocket(Libc.callInt("socket", AF_UNIX, type, 0));
    try (var arena = Arena.ofConfined()) {
      MemorySegment address = arena.allocateFrom("...".concat(name));
      address.set(JAVA_SHORT_UNALIGNED, 0, (short) AF_UNIX);
      address.set(JAVA_BYTE, 2, (byte) 0);
      Libc.call(function, socket.descriptor, address.address(), address.byteSize() - 1);
      return socket;
    } catch (SystemCallException e) {
      socket.close();
      throw e;
    }
  }

  /** The next connection, if one comes in time and from that process. */
  public Optional<UnixSocket> acceptFrom(long pid, int timeoutMillis) {
    if (!Libc.awaitReadable(descriptor, timeoutMillis)) {
      return Optional.empty();
    }
    var accepted = new UnixSocket(Libc.callInt("accept4", descriptor, 0, 0, SOCK_CLOEXEC));
    try (var arena = Arena.ofConfined()) {
      MemorySegment credentials = arena.allocate(JAVA_INT, 3);
      Libc.attempt(
          "getsockopt",
          accepted.descriptor,
          SOL_SOCKET,
          SO_PEERCRED,
          credentials.address(),
          arena.allocateFrom(JAVA_INT, 12).address());
      if (credentials.get(JAVA_INT, 0) == pid) {
        return Optional.of(accepted);
      }
    }
    accepted.close();
    return Optional.empty();
  }

  public int descriptor() {
    return descriptor;
  }

  /**
   * Sends what fits without waiting, and returns how much that was. The descriptor goes along
   * unless that is 0.
   */
  public long send(MemorySegment bytes, int passed) {
    long sent =
        passed == NO_DESCRIPTOR
            ? Libc.attempt(
                "send", descriptor, bytes.address(), bytes.byteSize(), MSG_DONTWAIT_NOSIGNAL)
            : sendWith(bytes, passed);
    if (sent < 0 && sent != -Libc.EAGAIN) {
      throw new SystemCallException("send", (int) -sent);
    }
    return Math.max(sent, 0);
  }

  private long sendWith(MemorySegment bytes, int passed) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment control =
          arena.allocateFrom(JAVA_INT, 20, 0, SOL_SOCKET, SCM_RIGHTS, passed, 0);
      return Libc.attempt(
          "sendmsg", descriptor, message(arena, bytes, control).address(), MSG_DONTWAIT_NOSIGNAL);
    }
  }

  /**
   * Returns the count of bytes: 0 at the end of the stream, or -1 if none is there and it may not
   * wait.
   */
  public long receive(MemorySegment bytes, IntConsumer passed, boolean wait) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment control = arena.allocate(CONTROL_BYTES, 8);
      MemorySegment message = message(arena, bytes, control);
      long received =
          Libc.attempt("recvmsg", descriptor, message.address(), wait ? 0 : MSG_DONTWAIT);
      if (received > 0 && message.get(JAVA_LONG, CONTROL_LENGTH_OFFSET) > 0) {
        for (long at = 16; at < control.get(JAVA_LONG, 0); at += Integer.BYTES) {
          passed.accept(control.get(JAVA_INT, at));
        }
      }
      return received == -Libc.EAGAIN ? -1 : Math.max(received, 0);
    }
  }

  /** A {@code struct msghdr}. */
  private static MemorySegment message(Arena arena, MemorySegment bytes, MemorySegment control) {
    MemorySegment vector = arena.allocateFrom(JAVA_LONG, bytes.address(), bytes.byteSize());
    return arena.allocateFrom(
        JAVA_LONG, 0, 0, vector.address(), 1, control.address(), control.byteSize(), 0);
  }

  /** Ends the stream in both directions, and wakes whoever waits on it. */
  public void shutdown() {
    Libc.attempt("shutdown", descriptor, SHUT_RDWR);
  }

  @Override
  public void close() {
    Libc.close(descriptor);
  }
}
