package io.clserve.worker;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.clserve.shared.model.WorkSize;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Runs one of the worker's own small kernels: one work-item over one buffer of ints. */
final class Probe {
  private Probe() {}

  static int[] run(Context context, CommandQueue queue, Kernel kernel, int[] values) {
    try (var arena = Arena.ofConfined();
        Memory buffer = Memory.buffer(context, (long) Integer.BYTES * values.length)) {
      MemorySegment host = arena.allocateFrom(JAVA_INT, values);
      queue.write(buffer, 0, host).close();
      kernel.setMemory(0, buffer);
      queue.launch(
          kernel, new CommandQueue.Range(new WorkSize(List.of(1L), List.of(), List.of()), arena));
      queue.read(buffer, 0, host).close();
      queue.finish();
      return host.toArray(JAVA_INT);
    }
  }
}
