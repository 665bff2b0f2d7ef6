package io.clserve.worker;

import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Device;
import io.clserve.worker.opencl.Program;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Compiles units apart, and links them. The types behind their typedefs stay unknown. */
final class Linking {
  private Linking() {}

  static Executable link(Command.Link command, CommandQueue queue) throws IOException {
    Context context = queue.context();
    var objects = new ArrayList<Program>();
    var log = new StringBuilder();
    try {
      for (Command.Compile unit : command.units()) {
        var compilation = new Compilation(context, queue);
        objects.add(compilation.object(unit));
        log.append(compilation.log(objects.getLast()));
      }
      return command.flags() == null
          ? new Executable(null, log.toString(), List.of())
          : link(context, objects, command.flags(), queue);
    } finally {
      objects.forEach(Program::close);
    }
  }

  private static Executable link(
      Context context, List<Program> objects, String flags, CommandQueue queue) {
    Device device = context.devices().getFirst();
    // PoCL drops argument info unless it has this, which by the specification is no link option.
    String options = device.info().isPocl() ? flags + Compilation.ARG_INFO : flags;
    var compilation = new Compilation(context, queue);
    try {
      Program linked = Program.link(context, objects, options.strip());
      return new Executable(linked, compilation.log(linked), compilation.signatures(linked));
    } catch (ClException e) {
      throw new Refusal(
          Reply.Fault.BUILD,
          (e.isBadOptions() ? Command.Compile.BAD_OPTIONS : "") + e.getMessage(),
          -1);
    }
  }
}
