package io.clserve.worker.source;

/** Source that the compiler took, but that is beyond this package's grammar or limits. */
final class Unreadable extends RuntimeException {
  Unreadable() {
    super(null, null, false, false);
  }
}
