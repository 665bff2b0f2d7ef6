package io.clserve.shared.linux;

/** A failed call of the C library. */
public final class SystemCallException extends RuntimeException {
  SystemCallException(String function, int errno) {
    super(function + ": " + Libc.describe(errno));
  }
}
