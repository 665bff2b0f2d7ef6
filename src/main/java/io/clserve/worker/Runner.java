package io.clserve.worker;

import io.clserve.model.ImageFormat;
import io.clserve.opencl.CommandQueue;
import io.clserve.opencl.Context;
import io.clserve.opencl.Event;
import io.clserve.protocol.Command;
import io.clserve.protocol.Reply;
import io.clserve.protocol.Status;
import io.clserve.protocol.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Runs an execution: sets up its storage, runs its rounds, and brings the results back. */
final class Runner {
  /** Below this, waiting for a transfer by itself would take longer than the transfer. */
  private static final long LARGE_BYTES = 1 << 20;

  private final Context context;
  private final CommandQueue queue;
  private final CommandQueue untimed;
  private final Segments segments;
  private final DeviceMemory memory;
  private final LoadedPrograms programs;
  private final Printed printed;
  private final Status status;

  Runner(
      Context context,
      CommandQueue queue,
      CommandQueue untimed,
      Segments segments,
      DeviceMemory memory,
      LoadedPrograms programs,
      Printed printed,
      Status status) {
    this.context = context;
    this.queue = queue;
    this.untimed = untimed;
    this.segments = segments;
    this.memory = memory;
    this.programs = programs;
    this.printed = printed;
    this.status = status;
  }

  Reply run(Command.Run run) {
    var stored = new ArrayList<Stored>();
    var uploads = new ArrayList<Event>();
    var downloads = new ArrayList<Event>();
    try (var rounds = new Rounds(context, queue, untimed, programs, status, stored)) {
      for (Storage storage : run.storage()) {
        stored.add(allocate(storage, stored.size()));
      }
      long copyInNanos = timed(stored, Stored::copyIn);
      stored.forEach(each -> each.upload(uploads));
      boolean large = run.storage().stream().anyMatch(storage -> storage.bytes() >= LARGE_BYTES);
      if (large) {
        queue.finish();
      }
      long done = rounds.enqueue(run);
      if (large || run.steps().size() > 1 || done > 1) {
        rounds.await();
        status.finish();
      }
      stored.forEach(each -> each.download(downloads));
      queue.finish();
      status.finish();
      long copyOutNanos = timed(stored, Stored::copyOut);
      List<Long> stepNanos = rounds.await();
      List<Integer> overrun =
          IntStream.range(0, stored.size())
              .filter(index -> stored.get(index).wasOverrun())
              .boxed()
              .toList();
      Printed.Text text = printed.take();
      return new Reply.Ran(
          copyInNanos + nanos(uploads),
          stepNanos.stream().mapToLong(Long::longValue).sum(),
          copyOutNanos + nanos(downloads),
          stepNanos,
          done,
          text.text(),
          text.cut(),
          overrun);
    } catch (Refusal refusal) {
      // If this throws, an earlier kernel has broken the driver, and that is the real cause.
      queue.finish();
      printed.take();
      stored.forEach(Stored::rearm);
      throw refusal;
    } finally {
      uploads.forEach(Event::close);
      downloads.forEach(Event::close);
      stored.forEach(Stored::close);
    }
  }

  private Stored allocate(Storage storage, int index) {
    ImageFormat format = storage.image();
    if (format == null) {
      return new Stored.InBuffer(storage, queue, segments, memory);
    }
    List<String> formats = context.imageFormats(format.kind());
    if (!formats.contains(format.order() + " " + format.channelType())) {
      throw new Refusal(Reply.Fault.IMAGE_FORMAT, String.join(", ", formats), index);
    }
    return new Stored.InImage(storage, format, queue, segments, context);
  }

  private static long timed(List<Stored> stored, Consumer<Stored> copy) {
    long start = System.nanoTime();
    stored.forEach(copy);
    return System.nanoTime() - start;
  }

  private static long nanos(List<Event> events) {
    return events.stream().mapToLong(Event::nanos).sum();
  }
}
