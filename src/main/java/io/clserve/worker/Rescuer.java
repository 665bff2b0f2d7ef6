package io.clserve.worker;

import io.clserve.shared.linux.Libc;
import io.clserve.shared.linux.Mapping;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.FrameChannel;
import io.clserve.shared.protocol.Reply;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Event;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Copies resident buffers out while the main thread waits for a launch that does not end. It has a
 * thread, a socket and a queue of its own. A driver may keep it waiting too, so the server bounds
 * that.
 *
 * <p>On NVIDIA, a read that is enqueued behind a hung launch holds up these reads too. So a run on
 * resident buffers waits for its launches before it reads.
 */
final class Rescuer {
  private static final int MAX_COMMAND_BYTES = 64;

  private final Context context;
  private final DeviceMemory memory;

  /**
   * Says whether the guard zones of the run on the device are intact, reading through the queue
   * given. While there is a run, no buffer is freed.
   */
  private @Nullable Predicate<CommandQueue> running;

  Rescuer(Context context, DeviceMemory memory) {
    this.context = context;
    this.memory = memory;
  }

  /** Starts its thread, with a duplicate of the descriptor. */
  void listen(int descriptor) {
    var socket = new UnixSocket(Libc.callInt("dup", descriptor));
    var queue = CommandQueue.withoutProfiling(context, context.devices().getFirst());
    Thread.ofPlatform().daemon().name("rescuer").start(() -> serve(socket, queue));
  }

  void allow(List<Stored> storage) {
    allow(
        queue ->
            storage.stream()
                .allMatch(
                    stored ->
                        !(stored instanceof Stored.InBuffer used)
                            || isIntact(used.buffer(), queue)));
  }

  synchronized void allow(Predicate<CommandQueue> areGuardsIntact) {
    running = areGuardsIntact;
  }

  /** Waits for a copy that is under way. */
  synchronized void forbid() {
    running = null;
  }

  private void serve(UnixSocket socket, CommandQueue queue) {
    var files = new ArrayDeque<Integer>();
    try (var channel =
        new FrameChannel<>(socket, Command.CODEC, Reply.CODEC, MAX_COMMAND_BYTES, Spin.NONE)) {
      while (true) {
        var rescue = (Command.Rescue) channel.receive(files::add);
        boolean copied = copy(rescue, files.element(), queue);
        Libc.close(files.remove());
        channel.send(
            copied ? new Reply.Done() : new Reply.Failed(Reply.Fault.BROKEN, "", -1),
            UnixSocket.NO_DESCRIPTOR);
      }
    } catch (IOException | ClException _) {
      // The server has gone, or the driver refuses. The closed socket tells the server.
    }
  }

  /**
   * A kernel that has left its own buffers can have written anywhere, so their guards count too.
   */
  private synchronized boolean copy(Command.Rescue rescue, int descriptor, CommandQueue queue) {
    if (running == null) {
      return false;
    }
    DeviceBuffer buffer = memory.resident(rescue.handle());
    try (var file = Mapping.shared(descriptor, buffer.bytes(), true)) {
      read(buffer, rescue.offset(), file.memory().asSlice(rescue.offset(), rescue.bytes()), queue);
    }
    return isIntact(buffer, queue) && running.test(queue);
  }

  private boolean isIntact(DeviceBuffer buffer, CommandQueue queue) {
    if (buffer.guardBytes() == 0) {
      return true;
    }
    try (var arena = Arena.ofConfined()) {
      MemorySegment guard = arena.allocate(buffer.guardBytes());
      read(buffer, buffer.bytes(), guard, queue);
      return buffer.isGuardIntact(guard);
    }
  }

  /** A CPU driver may have no thread left for a command, and needs none. */
  private void read(DeviceBuffer buffer, long offset, MemorySegment to, CommandQueue queue) {
    MemorySegment host = buffer.backing();
    if (host != null && memory.worksInPlace()) {
      to.copyFrom(host.asSlice(offset, to.byteSize()));
    } else {
      try (Event read = queue.read(buffer.memory(), offset, to)) {
        read.await();
      }
    }
  }
}
