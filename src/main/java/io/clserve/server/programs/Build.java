package io.clserve.server.programs;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Parameter;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Bytes;
import io.clserve.shared.protocol.Command;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program, built for one kind of device.
 *
 * @param warnings for each execution that uses it
 * @param uniformGroups whether its options require that 'local' divides 'global'
 */
public record Build(
    Command.Load load,
    String log,
    List<KernelInfo> kernels,
    List<String> warnings,
    boolean uniformGroups) {
  /** For those who keep only its kernels' signatures. */
  public Build withoutBinary() {
    return new Build(
        new Command.Load("", new Bytes(new byte[0]), ""), "", kernels, warnings, uniformGroups);
  }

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

  /** An estimate, for caches. */
  public int heapBytes() {
    return load.binary().array().length
        + log.length()
        + 2048 * (1 + kernels.size())
        + 256 * elements().mapToInt(ElementType::memberCount).sum();
  }

  /** Whether a kernel has a parameter whose elements are structs of a known size. */
  public boolean takesStructs() {
    return elements().anyMatch(element -> element.isStruct() && element.bytes() > 0);
  }

  private Stream<ElementType> elements() {
    return kernels.stream().flatMap(kernel -> kernel.parameters().stream()).map(Parameter::element);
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
