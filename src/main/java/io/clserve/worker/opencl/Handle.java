package io.clserve.worker.opencl;

import java.util.function.ToIntFunction;

/** Owns one native handle, and releases it once. */
abstract class Handle<H> implements AutoCloseable {
  private final H handle;
  private final String releaseName;
  private final ToIntFunction<H> release;
  private boolean released;

  Handle(H handle, String releaseName, ToIntFunction<H> release) {
    this.handle = handle;
    this.releaseName = releaseName;
    this.release = release;
  }

  H handle() {
    if (released) {
      throw new IllegalStateException("This " + getClass().getSimpleName() + " is closed");
    }
    return handle;
  }

  @Override
  public void close() {
    if (!released) {
      released = true;
      ClException.check(releaseName, release.applyAsInt(handle));
    }
  }
}
