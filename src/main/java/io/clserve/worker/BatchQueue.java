package io.clserve.worker;

import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Status;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Event;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * The commands of one batch that are with the device. The time limit is for each, so the server's
 * clock starts again whenever one is taken or has ended.
 */
final class BatchQueue {
  private record Pending(int command, Event event, boolean profiled) {}

  final CommandQueue queue;
  private final Status status;
  private final Deque<Pending> pending = new ArrayDeque<>();
  private final List<List<Long>> times = new ArrayList<>();

  BatchQueue(CommandQueue queue, Status status) {
    this.queue = queue;
    this.status = status;
  }

  /** Takes over the event of a command that has just been enqueued. */
  void add(int command, Event event, boolean profiled) {
    pending.add(new Pending(command, event, profiled));
    status.start();
  }

  boolean isIdle() {
    return pending.isEmpty();
  }

  /** Waits for all commands so far. If the device fails one, the driver is broken. */
  void drain() {
    if (pending.isEmpty()) {
      return;
    }
    try {
      for (Pending next = pending.poll(); next != null; next = pending.poll()) {
        try (Event event = next.event) {
          event.await();
          status.start();
          if (next.profiled) {
            var row = new ArrayList<>(List.of((long) next.command));
            row.addAll(event.times());
            times.add(row);
          }
        }
      }
      queue.finish();
    } catch (ClException e) {
      throw new Refusal(Reply.Fault.BROKEN, e.getMessage(), -1);
    }
  }

  /** For each profiled command that has ended, its index and its times. */
  List<List<Long>> times() {
    return times;
  }
}
