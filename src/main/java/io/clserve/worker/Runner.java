package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Span;
import io.clserve.shared.protocol.Status;
import io.clserve.shared.protocol.Storage;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Event;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs an execution: sets up its storage, runs its rounds, and brings the results back. A run that
 * pauses keeps its storage, and leaves nothing on the queues, in a kernel or in the printf pipe.
 */
final class Runner {
  /** Below this, waiting for a transfer by itself would take longer than the transfer. */
  private static final long LARGE_BYTES = 1 << 20;

  private final Context context;
  private final CommandQueue queue;
  private final CommandQueue untimed;
  private final Segments segments;
  private final DeviceMemory memory;
  private final LoadedPrograms programs;
  private final PrintfCapture printf;
  private final Status status;
  private final Rescuer rescuer;
  private final Map<Long, OpenRun> paused = new HashMap<>();
  private final ShortRuns shortRuns = new ShortRuns();
  private long pauses;

  Runner(
      Context context,
      CommandQueue queue,
      CommandQueue untimed,
      Segments segments,
      DeviceMemory memory,
      LoadedPrograms programs,
      PrintfCapture printf,
      Status status,
      Rescuer rescuer) {
    this.context = context;
    this.queue = queue;
    this.untimed = untimed;
    this.segments = segments;
    this.memory = memory;
    this.programs = programs;
    this.printf = printf;
    this.status = status;
    this.rescuer = rescuer;
  }

  Reply run(Command.Run run) {
    var open = new OpenRun(run);
    return proceed(open, open::upload);
  }

  Reply resume(long number) {
    OpenRun open = requireNonNull(paused.remove(number));
    return proceed(open, () -> printf.putBack(requireNonNull(open.printed)));
  }

  private Reply proceed(OpenRun open, Runnable setUp) {
    boolean goesOnLater = false;
    try (var steps = new DeviceSteps(context, programs, open.table)) {
      setUp.run();
      rescuer.allow(open.stored);
      if (open.rounds.enqueue(steps, mayPause(open))) {
        return open.finish();
      }
      open.timer.await();
      queue.finish();
      open.printed = printf.take();
      paused.put(++pauses, open);
      goesOnLater = true;
      return new Reply.Paused(pauses, open.timer.stepsDone());
    } catch (Refusal refusal) {
      // If this throws, an earlier kernel has broken the driver, and that is the real cause.
      queue.finish();
      printf.take();
      open.stored.forEach(Stored::rearm);
      throw refusal;
    } finally {
      rescuer.forbid();
      if (!goesOnLater) {
        open.close();
      }
    }
  }

  /** No quota counts the transient storage of paused runs, so it is bounded here. */
  private boolean mayPause(OpenRun open) {
    return paused.isEmpty()
        || open.transientBytes() + paused.values().stream().mapToLong(OpenRun::transientBytes).sum()
            <= context.devices().getFirst().info().memoryBytes() / 8;
  }

  /** A run that has begun, and has not ended. */
  private final class OpenRun {
    final Command.Run run;
    final List<Stored> stored = new ArrayList<>();
    final List<Event> uploads = new ArrayList<>();
    final List<Event> downloads = new ArrayList<>();
    final StorageTable table;
    final StepTimer timer;
    final Rounds rounds;

    /** Whether others can be waiting for it to pause in its first round. */
    final boolean isPipelineAtHome;

    PrintfCapture.@Nullable Text printed;
    long copyInNanos;
    boolean large;

    OpenRun(Command.Run run) {
      this.run = run;
      table = new StorageTable(stored, run);
      isPipelineAtHome = run.steps().size() > 1 && run.usesResident();
      timer =
          new StepTimer(queue, untimed, status, run, isPipelineAtHome && !shortRuns.contains(run));
      rounds = new Rounds(run, table, timer, status);
    }

    void upload() {
      for (Storage storage : run.storage()) {
        stored.add(allocate(storage, stored.size()));
        large |= storage.bytes() >= LARGE_BYTES;
      }
      copyInNanos = timed(() -> stored.forEach(Stored::copyIn));
      stored.forEach(each -> each.upload(uploads));
      if (large && !uploads.isEmpty()) {
        queue.finish();
      }
    }

    Reply.Ran finish() {
      // Downloads must not count against the time-out, nor hold up the Rescuer.
      if (large || run.usesResident() || run.steps().size() > 1 || rounds.rounds() > 1) {
        timer.await();
        status.finish();
      }
      forEachPlace((each, to) -> each.download(to, downloads));
      queue.finish();
      status.finish();
      long copyOutNanos = timed(() -> forEachPlace(Stored::copyOut));
      List<Long> stepNanos = timer.await();
      long kernelNanos = stepNanos.stream().mapToLong(Long::longValue).sum();
      if (isPipelineAtHome) {
        shortRuns.note(run, kernelNanos);
      }
      List<Integer> overrun =
          IntStream.range(0, stored.size())
              .filter(index -> stored.get(index).wasOverrun())
              .boxed()
              .toList();
      PrintfCapture.Text text = printf.take();
      return new Reply.Ran(
          copyInNanos + nanos(uploads),
          kernelNanos,
          copyOutNanos + nanos(downloads),
          stepNanos,
          rounds.rounds(),
          text.text(),
          text.cut(),
          overrun,
          rounds.flow());
    }

    /** Calls back with the storage that is now at each place, and that place's download. */
    private void forEachPlace(BiConsumer<Stored, @Nullable Span> action) {
      boolean isWanted = rounds.ending() != Reply.Ending.ABORTED;
      for (int place = 0; place < run.storage().size(); place++) {
        action.accept(table.at(place), isWanted ? run.storage().get(place).download() : null);
      }
    }

    long transientBytes() {
      return run.storage().stream()
          .filter(storage -> storage.handle() == Storage.TRANSIENT)
          .mapToLong(Storage::bytes)
          .sum();
    }

    void close() {
      timer.close();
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
    List<String> formats = context.imageFormats(format.kind(), !storage.written());
    if (!formats.contains(format.order() + " " + format.channelType())) {
      throw new Refusal(Reply.Fault.IMAGE_FORMAT, String.join(", ", formats), index);
    }
    return new Stored.InImage(storage, format, queue, segments, context);
  }

  private static long timed(Runnable copy) {
    long start = System.nanoTime();
    copy.run();
    return System.nanoTime() - start;
  }

  private static long nanos(List<Event> events) {
    return events.stream().mapToLong(Event::nanos).sum();
  }
}
