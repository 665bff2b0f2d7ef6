package io.clserve.worker;

import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.protocol.Bytes;
import io.clserve.shared.protocol.Reply;
import io.clserve.worker.opencl.Program;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a build or a link has made.
 *
 * @param program null if the units were only compiled
 */
record Executable(@Nullable Program program, String log, List<KernelInfo> kernels)
    implements AutoCloseable {
  Reply withBinary() {
    return program == null || kernels.isEmpty()
        ? withoutBinary()
        : new Reply.Compiled(new Bytes(program.binary()), log, kernels);
  }

  Reply withoutBinary() {
    return new Reply.Compiled(new Bytes(new byte[0]), log, kernels);
  }

  @Override
  public void close() {
    if (program != null) {
      program.close();
    }
  }
}
