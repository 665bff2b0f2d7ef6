package io.clserve.worker;

import io.clserve.shared.linux.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Prepares the process for its driver. This comes before the first OpenCL call. */
final class DriverSetup {
  private static final int RTLD_LAZY = 1;
  private static final int PTHREAD_ATTR_BYTES = 64;
  private static final int MAX_ERROR_BYTES = 16 << 10;

  /** A frame that overflows its stack must end in here, and not in some buffer beyond. */
  private static final long STACK_GUARD_BYTES = 4L << 30;

  private DriverSetup() {}

  /**
   * Loads the driver ahead of JOCL, which would bring the system's libstdc++ where the driver needs
   * its own. Returns why it does not load, which the OpenCL loader would not tell, or null.
   */
  static @Nullable String load(String library) {
    // Looking this function up later would clear the error.
    Libc.call("dlerror");
    if (Libc.call("dlopen", Arena.global().allocateFrom(library).address(), RTLD_LAZY) != 0) {
      return null;
    }
    return MemorySegment.ofAddress(Libc.call("dlerror")).reinterpret(MAX_ERROR_BYTES).getString(0);
  }

  /** Sets the stack size of the threads that the driver will start. */
  static void setStackBytes(long bytes) {
    long attributes = Arena.global().allocate(PTHREAD_ATTR_BYTES, Long.BYTES).address();
    Libc.call("pthread_attr_init", attributes);
    Libc.call("pthread_attr_setstacksize", attributes, bytes);
    Libc.call("pthread_attr_setguardsize", attributes, STACK_GUARD_BYTES);
    Libc.call("pthread_setattr_default_np", attributes);
  }
}
