package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.ContextCommand;
import io.clserve.shared.protocol.ContextReply;
import io.clserve.worker.opencl.ClStatus;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Program;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A program of a remote context. The driver keeps it for as long as it has kernels.
 *
 * @param program null if it has no kernels, and so no binary
 */
record ContextProgram(@Nullable Program program, List<KernelInfo> kernels)
    implements ContextObjects.Held {
  static ContextProgram load(Context context, ContextCommand.Load load) {
    if (load.kernels().isEmpty()) {
      return new ContextProgram(null, List.of());
    }
    Program program = Program.fromBinary(context, load.binary().array());
    program.build(load.flags());
    return new ContextProgram(program, load.kernels());
  }

  ContextReply.Loaded traits() {
    var traits = new ArrayList<ContextReply.KernelTraits>();
    for (KernelInfo info : kernels) {
      try (Kernel kernel = requireNonNull(program).kernel(info.symbol())) {
        traits.add(kernel.traits());
      }
    }
    return new ContextReply.Loaded(traits);
  }

  ContextKernel kernel(String name) {
    for (KernelInfo info : kernels) {
      if (info.name().equals(name)) {
        return new ContextKernel(requireNonNull(program).kernel(info.symbol()), info);
      }
    }
    throw ClStatus.INVALID_KERNEL_NAME.because("The program has no kernel %s", Problem.quote(name));
  }

  @Override
  public void release() {
    if (program != null) {
      program.close();
    }
  }
}
