package io.clserve.worker;

import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.ContextCommand;
import io.clserve.shared.protocol.ContextReply;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Span;
import io.clserve.shared.protocol.Status;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The worker's side of a remote context. Between two commands, nothing is pending. */
final class ContextRunner {
  private final Context context;
  private final CommandQueue timed;
  private final CommandQueue untimed;
  private final Segments segments;
  private final DeviceMemory memory;
  private final PrintfCapture printf;
  private final Status status;
  private final ContextObjects objects = new ContextObjects();
  private final ContextAllocator allocator;
  private final CommandQueue.Range workSize = new CommandQueue.Range(Arena.ofAuto());

  /** What was built here, until it is loaded. */
  private @Nullable Executable built;

  ContextRunner(
      CommandQueue timed,
      CommandQueue untimed,
      Segments segments,
      DeviceMemory memory,
      PrintfCapture printf,
      Status status) {
    this.context = timed.context();
    this.timed = timed;
    this.untimed = untimed;
    this.segments = segments;
    this.memory = memory;
    this.printf = printf;
    this.status = status;
    this.allocator = new ContextAllocator(timed, memory);
  }

  Reply answer(ContextCommand command) throws IOException {
    return switch (command) {
      case ContextCommand.Describe() -> new Reply.OfContext(context.rawDevice());
      case ContextCommand.Build(Command.Compile unit) ->
          keep(new Compilation(context, timed).executable(unit));
      case ContextCommand.Link(Command.Link units) -> keep(Linking.link(units, timed));
      case ContextCommand.Load load -> new Reply.OfContext(load(load));
      case ContextCommand.Batch batch -> new Reply.OfContext(run(batch));
      case ContextCommand.Close() -> {
        objects.releaseAll();
        // Their guard zones are not checked here, and must not alarm an execution.
        memory.releaseSpare();
        yield new Reply.Done();
      }
    };
  }

  private Reply keep(Executable executable) {
    built = executable.program() == null ? null : executable;
    return executable.withoutBinary();
  }

  private ContextReply load(ContextCommand.Load load) {
    Executable own = built;
    built = null;
    ContextProgram program;
    try {
      program =
          objects.addProgram(
              load.id(),
              () ->
                  own == null
                      ? ContextProgram.load(context, load)
                      : new ContextProgram(own.program(), load.kernels()));
    } catch (ClException e) {
      if (own != null) {
        own.close();
      }
      return new ContextReply.Refused(e.status(), String.valueOf(e.getMessage()));
    }
    return program.traits();
  }

  private ContextReply run(ContextCommand.Batch batch) {
    allocator.limitTo(batch.maxMemoryBytes());
    var pending = new BatchQueue(batch.profiled().isEmpty() ? untimed : timed, status);
    var runner =
        new BatchRunner(
            objects, allocator, pending, workSize, open(batch.input()), open(batch.output()));
    status.start();
    List<ContextReply.Failure> failures = runner.run(batch.commands(), batch.profiled());
    status.finish();
    PrintfCapture.Text text = printf.take();
    return new ContextReply.Finished(
        failures, pending.times(), text.text(), text.cut(), allocator.usedBytes());
  }

  private MemorySegment open(@Nullable Span span) {
    return span == null ? MemorySegment.NULL : segments.open(span);
  }
}
