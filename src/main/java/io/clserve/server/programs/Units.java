package io.clserve.server.programs;

import io.clserve.server.devices.Device;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The sources of a remote context's program, for a build that is not cached. */
public record Units(List<ProgramSource> sources, Device device) {
  /** Builds the only source. */
  public Command.Compile build() {
    return compile(sources.getFirst());
  }

  /**
   * Compiles the sources apart, and links them.
   *
   * @param options the linker's, or null to show only that they compile
   */
  public Command.Link link(@Nullable String options) {
    return new Command.Link(
        sources.stream().map(this::compile).toList(),
        options == null
            ? null
            : BuildOptions.of(new ProgramSource("", options, Map.of())).flagsFor(device.info()));
  }

  private Command.Compile compile(ProgramSource source) {
    return BuildOptions.of(source).commandFor(source, device.info());
  }

  /** Reads the reply to either command, and throws the problem of a failure. */
  public Build result(Reply reply) {
    var names = new UsersNames(sources);
    Reply.Compiled compiled = Builds.requireCompiled(reply, names, sources.getFirst(), device);
    return new Build(
        new Command.Load("", compiled.binary(), ""),
        names.in(compiled.log()),
        compiled.kernels().stream().map(names::in).toList(),
        List.of(),
        true);
  }
}
