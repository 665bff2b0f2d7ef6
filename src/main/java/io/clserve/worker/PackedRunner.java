package io.clserve.worker;

import io.clserve.shared.model.WorkSize;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Operation;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Status;
import io.clserve.shared.protocol.Storage;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Device;
import io.clserve.worker.opencl.Event;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs one launch over small buffers, where the number of commands decides the time. The buffers
 * are parts of one allocation, so that one write brings all inputs, zeros and guard zones, and one
 * read all results. Those go through a queue without profiling, which halves their cost on NVIDIA.
 * Their times are therefore the host's; the kernel's is the device's, unless the run is not timed.
 */
final class PackedRunner {
  private static final int MAX_PARTS = 256;

  private record Part(long offset, long bytes) {}

  private final Context context;
  private final CommandQueue queue;
  private final CommandQueue transfers;
  private final Segments segments;
  private final LoadedPrograms programs;
  private final PrintfCapture printf;
  private final Status status;
  private final long alignment;
  private final Memory whole;
  private final MemorySegment outgoing;
  private final MemorySegment incoming;
  private final MemorySegment guards;
  private final Map<Part, Memory> parts = new HashMap<>();

  PackedRunner(
      CommandQueue queue,
      CommandQueue transfers,
      Segments segments,
      LoadedPrograms programs,
      PrintfCapture printf,
      Status status,
      int maxBytes) {
    this.context = queue.context();
    this.queue = queue;
    this.segments = segments;
    this.programs = programs;
    this.printf = printf;
    this.status = status;
    Device device = context.devices().getFirst();
    this.transfers = transfers;
    alignment = Math.max(128, device.info().number("mem_base_addr_align") / Byte.SIZE);
    whole = Memory.buffer(context, maxBytes);
    MemorySegment host = Arena.global().allocate(2L * maxBytes, 4096);
    var _ = queue.pin(host);
    outgoing = host.asSlice(0, maxBytes);
    incoming = host.asSlice(maxBytes);
    guards = DeviceBuffer.guardPattern(Arena.global(), maxBytes);
  }

  boolean takes(Command.Run run) {
    if (run.rounds() != 1
        || run.condition() != null
        || run.steps().size() != 1
        || run.storage().isEmpty()
        || !(run.steps().getFirst() instanceof Operation.Launch launch)
        || launch.size().isEmpty()
        || hasView(launch)
        || status.isAskedToStop()) {
      return false;
    }
    long total = 0;
    for (Storage storage : run.storage()) {
      if (storage.image() != null || storage.usesResident()) {
        return false;
      }
      total += room(storage);
    }
    return total <= outgoing.byteSize();
  }

  /** The buffers here are sub-buffers, of which OpenCL makes no further ones. */
  private static boolean hasView(Operation.Launch launch) {
    for (Argument argument : launch.arguments()) {
      if (argument instanceof Argument.Viewed) {
        return true;
      }
    }
    return false;
  }

  private long room(Storage storage) {
    return Math.ceilDiv(storage.bytes() + Storage.GUARD_BYTES, alignment) * alignment;
  }

  private static boolean comesBack(Storage storage) {
    return storage.written() || storage.download() != null;
  }

  Reply run(Command.Run run) {
    long start = System.nanoTime();
    List<Storage> storage = run.storage();
    var offsets = new long[storage.size()];
    long backFrom = pack(storage, false, 0, offsets);
    long end = pack(storage, true, backFrom, offsets);
    if (parts.size() > MAX_PARTS) {
      parts.values().forEach(Memory::close);
      parts.clear();
    }
    var launch = (Operation.Launch) run.steps().getFirst();
    Kernel kernel = programs.kernel(launch.program(), launch.kernel(), 0);
    try (var binder =
            new Binder(context, index -> part(offsets[index], storage.get(index).bytes()));
        var arena = Arena.ofConfined();
        Event written = transfers.write(whole, 0, outgoing.asSlice(0, end))) {
      transfers.flush();
      long uploadNanos = System.nanoTime() - start;
      binder.bind(kernel, launch.arguments(), 0);
      status.start();
      CommandQueue launches = run.timed() ? queue : transfers;
      try (Event ran = launch(launches, kernel, launch.size(), arena, written)) {
        launches.flush();
        long readStart = System.nanoTime();
        if (end > backFrom) {
          transfers.readAfter(ran, whole, backFrom, incoming.asSlice(backFrom, end - backFrom));
        }
        long downloadNanos = System.nanoTime() - readStart;
        // The kernel's time and text are fetched while the read is under way.
        launches.finish();
        status.finish();
        long kernelNanos = run.timed() ? ran.nanos() : System.nanoTime() - readStart;
        PrintfCapture.Text text = printf.take();
        long unpackStart = System.nanoTime();
        transfers.finish();
        List<Integer> overrun = unpack(storage, offsets);
        downloadNanos += System.nanoTime() - unpackStart;
        return new Reply.Ran(
            uploadNanos,
            kernelNanos,
            downloadNanos,
            List.of(kernelNanos),
            1,
            text.text(),
            text.cut(),
            overrun,
            Reply.Flow.ONE_LAUNCH);
      }
    } catch (Refusal refusal) {
      transfers.finish();
      throw refusal;
    }
  }

  private static Event launch(
      CommandQueue queue, Kernel kernel, WorkSize size, Arena arena, Event after) {
    try {
      return queue.launchAfter(after, kernel, new CommandQueue.Range(size, arena));
    } catch (ClException e) {
      throw Binder.notLaunched(e, size, 0);
    }
  }

  /** Lays out those that come back, or those that do not, and returns where they end. */
  private long pack(List<Storage> all, boolean back, long from, long[] offsets) {
    long at = from;
    for (int index = 0; index < all.size(); index++) {
      Storage storage = all.get(index);
      if (comesBack(storage) == back) {
        offsets[index] = at;
        MemorySegment data = outgoing.asSlice(at, storage.bytes());
        if (storage.upload() == null) {
          data.fill((byte) 0);
        } else {
          data.copyFrom(segments.open(storage.upload()));
        }
        long guard = at + storage.bytes();
        at += room(storage);
        MemorySegment.copy(guards, guard, outgoing, guard, at - guard);
      }
    }
    return at;
  }

  /** Returns the storage whose guard zone was written. */
  private List<Integer> unpack(List<Storage> all, long[] offsets) {
    var overrun = new ArrayList<Integer>();
    for (int index = 0; index < all.size(); index++) {
      Storage storage = all.get(index);
      if (storage.download() != null) {
        segments
            .open(storage.download())
            .copyFrom(incoming.asSlice(offsets[index], storage.bytes()));
      }
      long guard = offsets[index] + storage.bytes();
      long end = offsets[index] + room(storage);
      if (comesBack(storage)
          && MemorySegment.mismatch(guards, guard, end, incoming, guard, end) >= 0) {
        overrun.add(index);
      }
    }
    return overrun;
  }

  private Memory part(long offset, long bytes) {
    return parts.computeIfAbsent(
        new Part(offset, bytes), _ -> whole.part(offset, Math.max(1, bytes)));
  }
}
