package io.clserve.worker;

import io.clserve.shared.protocol.BatchCommand;
import io.clserve.shared.protocol.BatchCommand.Pixels;
import io.clserve.shared.protocol.BatchCommand.Range;
import io.clserve.shared.protocol.BatchCommand.Rect;
import io.clserve.shared.protocol.ContextReply;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.ClStatus;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Event;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Memory;
import io.clserve.worker.opencl.RegionCommands;
import io.clserve.worker.opencl.Sampler;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the commands of one batch. One that is refused does not stop the rest. */
final class BatchRunner {
  private final ContextObjects objects;
  private final ContextAllocator allocator;
  private final BatchQueue pending;
  private final CommandQueue queue;
  private final RegionCommands regions;
  private final CommandQueue.Range workSize;

  /** What is left of the batch's data, and of the room for its reads. */
  private MemorySegment input;

  private MemorySegment output;

  BatchRunner(
      ContextObjects objects,
      ContextAllocator allocator,
      BatchQueue pending,
      CommandQueue.Range workSize,
      MemorySegment input,
      MemorySegment output) {
    this.objects = objects;
    this.allocator = allocator;
    this.pending = pending;
    this.queue = pending.queue;
    this.regions = new RegionCommands(queue);
    this.workSize = workSize;
    this.input = input;
    this.output = output;
  }

  /** Returns once all have ended. */
  List<ContextReply.Failure> run(List<BatchCommand> commands, List<Integer> profiledIndexes) {
    var profiled = new BitSet();
    profiledIndexes.forEach(profiled::set);
    var failures = new ArrayList<ContextReply.Failure>();
    for (int index = 0; index < commands.size(); index++) {
      try {
        Event event = start(commands.get(index), profiled.get(index));
        if (event != null) {
          pending.add(index, event, profiled.get(index));
        }
      } catch (ClException e) {
        failures.add(new ContextReply.Failure(index, e.status(), String.valueOf(e.getMessage())));
      }
    }
    pending.drain();
    return failures;
  }

  /** Returns the command's event, or null if it has ended without one. */
  private @Nullable Event start(BatchCommand command, boolean profiled) {
    return switch (command) {
      case BatchCommand.NewBuffer(long id, long bytes) ->
          allocate(id, () -> allocator.buffer(bytes));
      case BatchCommand.NewSubBuffer(long id, long buffer, long offset, long bytes) ->
          create(id, () -> objects.buffer(buffer).subBuffer(offset, bytes));
      case BatchCommand.NewImage image -> {
        long buffer = image.buffer();
        yield allocate(
            image.id(),
            () ->
                allocator.image(
                    image, buffer == BatchCommand.NONE ? null : objects.buffer(buffer)));
      }
      case BatchCommand.NewSampler(long id, var sampling) ->
          create(id, () -> new ContextObjects.HeldSampler(new Sampler(queue.context(), sampling)));
      case BatchCommand.NewKernel(long id, long program, String name) ->
          create(id, () -> objects.program(program).kernel(name));
      case BatchCommand.Release(long id) -> {
        pending.drain();
        objects.release(id);
        yield null;
      }
      case BatchCommand.Transfer transfer -> transfer(transfer, profiled);
      case BatchCommand.Copy(Range from, Range to, long bytes) ->
          queue.copy(buffer(from, bytes), from.offset(), buffer(to, bytes), to.offset(), bytes);
      case BatchCommand.CopyRect(Rect from, Rect to) ->
          regions.copy(buffer(from), from, buffer(to), to);
      case BatchCommand.CopyImage(Pixels from, Pixels to) ->
          regions.copy(image(from), from, image(to), to);
      case BatchCommand.CopyPixels(boolean toImage, Pixels pixels, Range range) ->
          regions.copy(
              toImage, image(pixels), pixels, buffer(range, bytesOf(pixels)), range.offset());
      case BatchCommand.Fill(Range range, long bytes, var pattern) ->
          queue.fill(buffer(range, bytes), pattern.array(), range.offset(), bytes);
      case BatchCommand.FillImage(Pixels pixels, var color) ->
          regions.fill(image(pixels), pixels, color.array());
      case BatchCommand.Launch launch -> launch(launch);
      case BatchCommand.Marker() -> queue.marker();
    };
  }

  private @Nullable Event create(long id, Supplier<ContextObjects.Held> creation) {
    objects.add(id, creation);
    return null;
  }

  /** Allocating waits for the queue, which must not count as one long command. */
  private @Nullable Event allocate(long id, Supplier<ContextObjects.Held> creation) {
    pending.drain();
    return create(id, creation);
  }

  private Event launch(BatchCommand.Launch launch) {
    Kernel kernel = objects.kernel(launch.kernel()).prepare(launch, objects);
    if (launch.size().isEmpty()) {
      return queue.marker();
    }
    workSize.set(launch.size());
    return queue.launchTimed(kernel, workSize);
  }

  private @Nullable Event transfer(BatchCommand.Transfer transfer, boolean profiled) {
    long bytes = transfer.bytes();
    MemorySegment host = (transfer.writes() ? input : output).asSlice(0, bytes);
    if (transfer.writes()) {
      input = input.asSlice(bytes);
      return transfer(true, transfer.place(), host, profiled);
    }
    output = output.asSlice(bytes);
    try {
      return transfer(false, transfer.place(), host, profiled);
    } catch (ClException e) {
      host.fill((byte) 0);
      throw e;
    }
  }

  private @Nullable Event transfer(
      boolean writes, BatchCommand.Place place, MemorySegment host, boolean profiled) {
    return switch (place) {
      case Range range ->
          transferRange(writes, range, host, !profiled && (!writes || pending.isIdle()));
      case Rect rect -> {
        Memory buffer = buffer(rect);
        readyToBlock(host, rect.region().volume());
        yield regions.transfer(writes, buffer, rect, host);
      }
      case Pixels pixels -> {
        Memory image = image(pixels);
        readyToBlock(host, bytesOf(pixels));
        yield regions.transfer(writes, image, pixels, host);
      }
    };
  }

  /**
   * Copying by hand spares waking the driver's threads, but must wait for the queue. That pays for
   * a read, which tends to end its batch, and for a write that has nothing before it.
   */
  private @Nullable Event transferRange(
      boolean writes, Range range, MemorySegment host, boolean mayCopyByHand) {
    ContextMemory held = objects.buffer(range.buffer());
    Memory buffer = held.holding(range.offset(), host.byteSize());
    MemorySegment inPlace = mayCopyByHand ? held.inPlace(range.offset(), host.byteSize()) : null;
    if (inPlace == null) {
      return writes
          ? queue.write(buffer, range.offset(), host)
          : queue.read(buffer, range.offset(), host);
    }
    pending.drain();
    (writes ? inPlace : host).copyFrom(writes ? host : inPlace);
    return null;
  }

  /** Goes before the transfer of a region, which blocks. */
  private void readyToBlock(MemorySegment host, long regionBytes) {
    if (host.byteSize() != regionBytes) {
      throw ClStatus.INVALID_VALUE.because(
          "The region has %d bytes, not %d", regionBytes, host.byteSize());
    }
    pending.drain();
  }

  private Memory buffer(Range range, long bytes) {
    return objects.buffer(range.buffer()).holding(range.offset(), bytes);
  }

  private Memory buffer(Rect rect) {
    return objects.buffer(rect.buffer()).holding(rect);
  }

  private Memory image(Pixels pixels) {
    return objects.image(pixels.image()).holding(pixels);
  }

  private long bytesOf(Pixels pixels) {
    return objects.image(pixels.image()).bytesOf(pixels);
  }
}
