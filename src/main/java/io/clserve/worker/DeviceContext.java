package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.confinement.RenameEmulation;
import io.clserve.shared.linux.Libc;
import io.clserve.shared.linux.Mapping;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.model.WorkSize;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.ContextCommand;
import io.clserve.shared.protocol.Operation;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Span;
import io.clserve.shared.protocol.Status;
import io.clserve.shared.protocol.Storage;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Device;
import io.clserve.worker.opencl.Event;
import io.clserve.worker.opencl.Platform;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a worker holds on its device. It lasts as long as the process, whose end releases it.
 */
final class DeviceContext {
  private static final int WARM_UP_ROUNDS = 400;
  private static final long WARM_UP_NANOS = Duration.ofMillis(200).toNanos();

  private final Context context;
  private final CommandQueue queue;
  private final Segments segments;
  private final DeviceMemory memory;
  private final LoadedPrograms programs;

  private final Rescuer rescuer;
  private final Runner runner;
  private final @Nullable PackedRunner packed;
  private final ContextRunner remote;

  DeviceContext(Command.Open open, int statusDescriptor) throws IOException {
    Platform platform = Platform.at(open.platform());
    Device device = platform.devices().get(open.device());
    if (!device.info().name().equals(open.expectedName())) {
      throw new Refusal(
          Reply.Fault.HOST,
          "The driver now lists %s in the place of %s"
              .formatted(device.info().name(), open.expectedName()),
          -1);
    }
    var printf = new PrintfCapture(open.maxStdoutBytes());
    if (device.info().isPocl()) {
      RenameEmulation.installIfNeeded();
    }
    context = Context.create(platform, List.of(device));
    queue = new CommandQueue(context, device);
    segments = new Segments(queue, device.info());
    memory = new DeviceMemory(context, queue, device.info());
    programs = new LoadedPrograms(context);
    var status = new Status(Mapping.shared(statusDescriptor, Status.BYTES, true).memory());
    var untimed = CommandQueue.withoutProfiling(context, device);
    rescuer = new Rescuer(context, memory);
    runner =
        new Runner(context, queue, untimed, segments, memory, programs, printf, status, rescuer);
    remote = new ContextRunner(queue, untimed, segments, memory, printf, status);
    packed =
        open.maxPackedBytes() == 0
            ? null
            : new PackedRunner(
                queue,
                untimed,
                segments,
                memory,
                rescuer,
                programs,
                printf,
                status,
                open.maxPackedBytes());
    if (!device.info().runsOnHost()) {
      warmUp();
    }
  }

  /**
   * Loads the compiler, and has the JIT compile the code of a run, so that a spare's first caller
   * waits for neither. On a CPU that would take a second, and much memory.
   */
  private void warmUp() throws IOException {
    programs.selfTest(queue);
    var launch =
        new Operation.Launch(
            Command.SelfTest.PROGRAM,
            "check",
            List.of(new Argument.Stored(0)),
            new WorkSize(List.of(1L), List.of(), List.of()));
    var storage = new Storage(Integer.BYTES, Storage.TRANSIENT, null, null, null, true);
    var lone = new Command.Run(List.of(storage), List.of(launch), 1, null, true);
    var repeated = new Command.Run(List.of(storage), List.of(launch), 2, null, true);
    long end = System.nanoTime() + WARM_UP_NANOS;
    for (int round = 0; round < WARM_UP_ROUNDS && System.nanoTime() - end < 0; round++) {
      byte[] run = Command.CODEC.encode(round % 4 == 1 ? repeated : lone);
      var _ =
          Reply.CODEC.encode(
              answer(Command.CODEC.decode(ByteBuffer.wrap(run)), UnixSocket.NO_DESCRIPTOR));
    }
  }

  Reply answer(Command command, int descriptor) throws IOException {
    try {
      switch (command) {
        case Command.Run run -> {
          Reply reply = packed == null ? null : packed.run(run);
          return reply == null ? runner.run(run) : reply;
        }
        case Command.Pack pack -> {
          return requireNonNull(packed).run(pack);
        }
        case Command.Resume(long run) -> {
          return runner.resume(run);
        }
        case Command.Compile compile -> {
          return new Compilation(context, queue).compile(compile);
        }
        case Command.Link link -> {
          try (Executable linked = Linking.link(link, queue)) {
            return linked.withBinary();
          }
        }
        case Command.InContext(ContextCommand asked) -> {
          return remote.answer(asked);
        }
        case Command.SelfTest _ -> programs.selfTest(queue);
        case Command.Attach(long segment, long bytes) ->
            segments.attach(segment, descriptor, bytes);
        case Command.Detach(long segment) -> segments.detach(segment);
        case Command.Load load -> programs.load(load);
        case Command.Unload(String program) -> programs.unload(program);
        case Command.Allocate(long handle, long bytes) -> memory.allocateResident(handle, bytes);
        case Command.Free(long handle) -> memory.freeResident(handle);
        case Command.Write(long handle, long offset, Span from) ->
            await(queue.write(memory.resident(handle).memory(), offset, segments.open(from)));
        case Command.Read(long handle, long offset, Span to) ->
            await(queue.read(memory.resident(handle).memory(), offset, segments.open(to)));
        case Command.Restore(long handle) -> copy(memory.resident(handle), descriptor, false);
        case Command.Save(long handle) -> copy(memory.resident(handle), descriptor, true);
        case Command.OpenRescue _ -> rescuer.listen(descriptor);
        case Command.Describe _, Command.Open _, Command.Rescue _ ->
            throw new IllegalStateException("An open context does not take " + command);
      }
      return new Reply.Done();
    } finally {
      segments.shut();
    }
  }

  int millisUntilRest() {
    return memory.keepSpareMillis();
  }

  /** Gives back memory that is only kept for speed. */
  void rest() {
    memory.releaseSpare();
    Libc.attempt("malloc_trim", 0);
  }

  private void copy(DeviceBuffer buffer, int descriptor, boolean toHost) {
    try (var file = Mapping.shared(descriptor, buffer.bytes(), toHost)) {
      await(
          toHost
              ? queue.read(buffer.memory(), 0, file.memory())
              : queue.write(buffer.memory(), 0, file.memory()));
    }
  }

  private static void await(Event event) {
    try (event) {
      event.await();
    }
  }
}
