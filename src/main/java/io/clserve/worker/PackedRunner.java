package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.protocol.Bytes;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Operation;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Status;
import io.clserve.shared.protocol.Storage;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Event;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Memory;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs launches over small buffers, where the number of commands decides the time. The buffers are
 * parts of one allocation, so that one write brings all inputs, zeros and guard zones.
 *
 * <p>One read follows each launch. It fetches that run's results before a later kernel can touch
 * them, and the next run's buffers, which must still be as they were written. So no stray write
 * changes another run's answer.
 *
 * <p>Transfers go through a queue without profiling, which halves their cost on NVIDIA. Their times
 * are therefore the host's; a kernel's is the device's, unless its run is not timed.
 */
final class PackedRunner {
  private static final int MAX_PARTS = 1024;

  private record Part(long offset, long bytes) {}

  /** One run on its way. */
  private static final class Member {
    final Command.Run run;
    final PackedSlot slot;
    MemorySegment fetched = MemorySegment.NULL;
    @Nullable Event launched;

    Member(Command.Run run, PackedSlot slot) {
      this.run = run;
      this.slot = slot;
    }
  }

  private final Context context;
  private final CommandQueue queue;
  private final CommandQueue transfers;
  private final Segments segments;
  private final DeviceMemory memory;
  private final Rescuer rescuer;
  private final LoadedPrograms programs;
  private final PrintfCapture printf;
  private final Status status;
  private final long alignment;
  private final Memory whole;
  private final MemorySegment outgoing;
  private final MemorySegment incoming;

  /** The pattern for one run's guard zones, and so as long as the largest run. */
  private final MemorySegment guards;

  private final CommandQueue.Range range = new CommandQueue.Range(Arena.global());
  private final Map<Part, Memory> parts = new HashMap<>();
  private final List<Event> events = new ArrayList<>();

  PackedRunner(
      CommandQueue queue,
      CommandQueue transfers,
      Segments segments,
      DeviceMemory memory,
      Rescuer rescuer,
      LoadedPrograms programs,
      PrintfCapture printf,
      Status status,
      int maxRunBytes) {
    this.context = queue.context();
    this.queue = queue;
    this.segments = segments;
    this.memory = memory;
    this.rescuer = rescuer;
    this.programs = programs;
    this.printf = printf;
    this.status = status;
    this.transfers = transfers;
    long alignmentBits = context.devices().getFirst().info().number("mem_base_addr_align");
    alignment = Math.max(128, alignmentBits / Byte.SIZE);
    long bytes = Math.max(maxRunBytes, Command.Pack.MAX_BYTES);
    whole = Memory.buffer(context, bytes);
    MemorySegment host = Arena.global().allocate(2 * bytes + Command.Pack.MAX_BYTES, 4096);
    var _ = queue.pin(host);
    outgoing = host.asSlice(0, bytes);
    incoming = host.asSlice(bytes);
    guards = DeviceBuffer.guardPattern(Arena.global(), maxRunBytes);
  }

  /** Returns null if the run is not of the kind. */
  @Nullable Reply run(Command.Run run) {
    Member member = status.isAskedToStop() ? null : place(run, 0);
    return member == null ? null : run(List.of(member)).getFirst();
  }

  Reply run(Command.Pack pack) throws IOException {
    var members = new ArrayList<Member>(pack.runs().size());
    for (Bytes encoded : pack.runs()) {
      var run = (Command.Run) Command.CODEC.decode(ByteBuffer.wrap(encoded.array()));
      Member member = place(run, members.isEmpty() ? 0 : members.getLast().slot.end);
      if (member == null || member.slot.end > Command.Pack.MAX_BYTES) {
        return new Reply.PackRejected();
      }
      members.add(member);
    }
    List<Reply.Ran> runs = run(members);
    // Nothing says whose text it is.
    boolean isSilent = runs.getFirst().stdout().isEmpty() && !runs.getFirst().stdoutCut();
    return isSilent && wereUntouched(members) ? new Reply.Packed(runs) : new Reply.PackRejected();
  }

  private @Nullable Member place(Command.Run run, long start) {
    if (run.plainLaunch() == null) {
      return null;
    }
    var slot = new PackedSlot(run.storage(), start, alignment);
    return slot.bytes() > 0 && slot.bytes() <= guards.byteSize() ? new Member(run, slot) : null;
  }

  /** Each run gets an even share of the host's times, and all the text. */
  private List<Reply.Ran> run(List<Member> members) {
    long start = System.nanoTime();
    if (parts.size() > MAX_PARTS) {
      parts.values().forEach(Memory::close);
      parts.clear();
    }
    try {
      Event written = upload(members);
      long uploaded = System.nanoTime();
      status.start();
      enqueue(members, written);
      (events.isEmpty() ? transfers : queue).finish();
      status.finish();
      long ran = System.nanoTime();
      // The kernels' times are fetched while the last read is under way.
      var kernelNanos = new long[members.size()];
      for (int index = 0; index < kernelNanos.length; index++) {
        Event launched = members.get(index).launched;
        kernelNanos[index] =
            launched == null ? (ran - uploaded) / members.size() : launched.nanos();
      }
      return download(members, (uploaded - start) / members.size(), kernelNanos);
    } catch (Refusal refusal) {
      transfers.flush();
      queue.finish();
      transfers.finish();
      printf.take();
      throw refusal;
    } finally {
      events.forEach(Event::close);
      events.clear();
    }
  }

  /** Returns the write's event, if the first launch is on the other queue. */
  private @Nullable Event upload(List<Member> members) {
    for (Member member : members) {
      member.slot.pack(outgoing, segments, guards);
    }
    MemorySegment image = outgoing.asSlice(0, members.getLast().slot.end);
    Event written = keep(transfers.write(whole, 0, image, members.getFirst().run.timed()));
    transfers.flush();
    return written;
  }

  private void enqueue(List<Member> members, @Nullable Event written) {
    Event before = written;
    long fetchedBytes = 0;
    for (int index = 0; index < members.size(); index++) {
      Member member = members.get(index);
      Member next = index + 1 < members.size() ? members.get(index + 1) : null;
      member.launched = keep(launch(member, before));
      if (next == null && member.launched != null) {
        queue.flush();
      }
      if (member.run.usesResident()) {
        awaitWithRescue(member);
      }
      long back = member.slot.back;
      member.fetched =
          incoming.asSlice(fetchedBytes, (next == null ? member : next).slot.end - back);
      fetchedBytes += member.fetched.byteSize();
      if (member.fetched.byteSize() > 0) {
        boolean wantsEvent = next != null && next.run.timed();
        before = keep(transfers.read(whole, back, member.fetched, member.launched, wantsEvent));
      }
    }
    transfers.flush();
  }

  /** Waits for its launch, so that no read holds up the {@link Rescuer}. */
  private void awaitWithRescue(Member member) {
    PackedSlot slot = member.slot;
    rescuer.allow(
        own -> {
          MemorySegment copy = incoming.asSlice(0, slot.end - slot.back);
          if (copy.byteSize() > 0) {
            own.read(whole, slot.back, copy, null, false);
            own.finish();
          }
          return slot.overrun(copy, guards).isEmpty();
        });
    try {
      (member.launched == null ? transfers : queue).finish();
    } finally {
      rescuer.forbid();
    }
  }

  /** A timed launch must follow an event, and returns its own. */
  private @Nullable Event launch(Member member, @Nullable Event before) {
    var launch = (Operation.Launch) member.run.steps().getFirst();
    Kernel kernel = programs.kernel(launch.program(), launch.kernel(), 0);
    try (var binder = new Binder(context, index -> part(member, index))) {
      binder.bind(kernel, launch.arguments(), 0);
      range.set(launch.size());
      if (member.run.timed()) {
        return queue.launchAfter(requireNonNull(before), kernel, range);
      }
      transfers.launch(kernel, range);
      return null;
    } catch (ClException e) {
      throw Binder.notLaunched(e, launch.size(), 0);
    }
  }

  private @Nullable Event keep(@Nullable Event event) {
    if (event != null) {
      events.add(event);
    }
    return event;
  }

  private Memory part(Member member, int index) {
    Storage storage = member.run.storage().get(index);
    if (storage.isOnlyRead()) {
      return memory.resident(storage.handle()).memory();
    }
    return parts.computeIfAbsent(
        new Part(member.slot.offset(index), storage.bytes()),
        part -> whole.part(part.offset, Math.max(1, part.bytes)));
  }

  private List<Reply.Ran> download(List<Member> members, long uploadNanos, long[] kernelNanos) {
    long start = System.nanoTime();
    transfers.finish();
    long waitNanos = (System.nanoTime() - start) / members.size();
    PrintfCapture.Text text = printf.take();
    var runs = new ArrayList<Reply.Ran>(members.size());
    for (Member member : members) {
      long unpackStart = System.nanoTime();
      member.slot.unpack(member.fetched, segments);
      List<Integer> overrun = member.slot.overrun(member.fetched, guards);
      long nanos = kernelNanos[runs.size()];
      runs.add(
          new Reply.Ran(
              uploadNanos,
              nanos,
              waitNanos + System.nanoTime() - unpackStart,
              List.of(nanos),
              1,
              text.text(),
              text.cut(),
              overrun,
              Reply.Flow.ONE_LAUNCH));
    }
    return runs;
  }

  /** Whether each run found its buffers as they were written. */
  private boolean wereUntouched(List<Member> members) {
    for (int index = 1; index < members.size(); index++) {
      Member before = members.get(index - 1);
      PackedSlot slot = members.get(index).slot;
      MemorySegment found = before.fetched.asSlice(slot.start - before.slot.back);
      if (found.mismatch(outgoing.asSlice(slot.start, slot.bytes())) >= 0) {
        return false;
      }
    }
    return true;
  }
}
