package io.clserve.worker.opencl;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/**
 * The calls that bypass JOCL. It starts a thread for each non-blocking transfer, its marshalling
 * doubles the cost of a small launch, and it cannot adopt the event of a call made around it.
 */
final class Direct {
  private static final SymbolLookup LIBRARY =
      SymbolLookup.libraryLookup("libOpenCL.so.1", Arena.global());
  private static final MethodHandle ENQUEUE = handle(9);
  private static final MethodHandle SHORT_CALL = handle(5);

  private static final MemorySegment FLUSH = LIBRARY.findOrThrow("clFlush");
  private static final MemorySegment FINISH = LIBRARY.findOrThrow("clFinish");
  private static final MemorySegment LAUNCH = LIBRARY.findOrThrow("clEnqueueNDRangeKernel");
  private static final MemorySegment SET_ARGUMENT = LIBRARY.findOrThrow("clSetKernelArg");
  private static final MemorySegment RELEASE_EVENT = LIBRARY.findOrThrow("clReleaseEvent");
  private static final MemorySegment WAIT_FOR_EVENTS = LIBRARY.findOrThrow("clWaitForEvents");
  private static final MemorySegment PROFILING_INFO =
      LIBRARY.findOrThrow("clGetEventProfilingInfo");

  record Transfer(String name, MemorySegment function) {
    static final Transfer WRITE = new Transfer("clEnqueueWriteBuffer");
    static final Transfer READ = new Transfer("clEnqueueReadBuffer");

    private Transfer(String name) {
      this(name, LIBRARY.findOrThrow(name));
    }
  }

  private Direct() {}

  private static MethodHandle handle(int arguments) {
    return Linker.nativeLinker()
        .downcallHandle(
            FunctionDescriptor.of(
                JAVA_INT, Collections.nCopies(arguments, JAVA_LONG).toArray(MemoryLayout[]::new)));
  }

  /** Enqueues a read or write without waiting for it. It follows an event, or 0 for none. */
  static @Nullable Event transfer(
      Transfer transfer,
      long queue,
      long buffer,
      long offset,
      MemorySegment host,
      long before,
      boolean wantsEvent) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment events = arena.allocate(JAVA_LONG, 2);
      events.setAtIndex(JAVA_LONG, 1, before);
      enqueue(
          transfer.name,
          transfer.function,
          queue,
          buffer,
          0,
          offset,
          host.byteSize(),
          host.address(),
          before == 0 ? 0 : events.address() + Long.BYTES,
          wantsEvent ? events.address() : 0);
      return wantsEvent ? new Event(events.get(JAVA_LONG, 0)) : null;
    }
  }

  /** The sizes and the events are addresses, or 0 for none. */
  static void launch(
      long queue,
      long kernel,
      int dimensions,
      long offset,
      long global,
      long local,
      long before,
      long event) {
    enqueue(
        "clEnqueueNDRangeKernel",
        LAUNCH,
        queue,
        kernel,
        dimensions,
        offset,
        global,
        local,
        before,
        event);
  }

  /**
   * These functions take a queue, five arguments of their own, a list of events to wait for, and a
   * place for the new event.
   */
  private static void enqueue(
      String name,
      MemorySegment function,
      long queue,
      long a,
      long b,
      long c,
      long d,
      long e,
      long before,
      long event) {
    int status;
    try {
      status =
          (int)
              ENQUEUE.invokeExact(
                  function, queue, a, b, c, d, e, before == 0 ? 0L : 1L, before, event);
    } catch (Throwable failure) {
      throw new IllegalStateException(name, failure);
    }
    ClException.check(name, status);
  }

  static void setArgument(long kernel, int index, long bytes, long address) {
    ClException.check("clSetKernelArg", call(SET_ARGUMENT, kernel, index, bytes, address));
  }

  static void flush(long queue) {
    ClException.check("clFlush", call(FLUSH, queue, 0, 0, 0));
  }

  static void finish(long queue) {
    ClException.check("clFinish", call(FINISH, queue, 0, 0, 0));
  }

  static int releaseEvent(long event) {
    return call(RELEASE_EVENT, event, 0, 0, 0);
  }

  static int waitForEvent(long event) {
    try (var arena = Arena.ofConfined()) {
      return call(WAIT_FOR_EVENTS, 1, arena.allocateFrom(JAVA_LONG, event).address(), 0, 0);
    }
  }

  static long profile(long event, int name) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment nanos = arena.allocate(JAVA_LONG);
      ClException.check(
          "clGetEventProfilingInfo",
          call(PROFILING_INFO, event, name, Long.BYTES, nanos.address()));
      return nanos.get(JAVA_LONG, 0);
    }
  }

  /** Arguments beyond the function's own stay unread in their registers. */
  private static int call(MemorySegment function, long a, long b, long c, long d) {
    try {
      return (int) SHORT_CALL.invokeExact(function, a, b, c, d, 0L);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }
}
