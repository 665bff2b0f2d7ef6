package io.clserve.programs;

import io.clserve.model.Code;
import io.clserve.model.KernelInfo;
import io.clserve.model.Names;
import io.clserve.model.Problem;
import io.clserve.protocol.Command;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A program, built for one kind of device. */
public record Build(Command.Load load, String log, List<KernelInfo> kernels) {
  /** The kernel of that name, or the only one. */
  public KernelInfo kernel(@Nullable String name) {
    if (name == null && kernels.size() == 1) {
      return kernels.getFirst();
    }
    return kernels.stream()
        .filter(kernel -> kernel.name().equals(name))
        .findFirst()
        .orElseThrow(() -> notFound(name));
  }

  private Problem notFound(@Nullable String name) {
    List<String> names = kernels.stream().map(KernelInfo::name).toList();
    String detail =
        names.isEmpty()
            ? "The program has no kernel. Mark the function to run with 'kernel'."
            : name == null
                ? "The program has %d kernels (%s). Name one in 'kernel'."
                    .formatted(names.size(), Names.list(names))
                : "The program has no kernel %s. %s"
                    .formatted(Problem.quote(name), Names.suggest(name, names));
    return new Problem(Code.KERNEL_NOT_FOUND, detail);
  }
}
