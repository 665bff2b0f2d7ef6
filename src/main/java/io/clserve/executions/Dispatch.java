package io.clserve.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.buffers.Buffers;
import io.clserve.buffers.Contents;
import io.clserve.buffers.ResidentBuffer;
import io.clserve.devices.Device;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import io.clserve.pool.Errand;
import io.clserve.pool.Role;
import io.clserve.pool.Segment;
import io.clserve.pool.Worker;
import io.clserve.pool.WorkerLost;
import io.clserve.protocol.Command;
import io.clserve.protocol.Reply;
import io.clserve.protocol.Storage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

/** Takes one plan to a worker, and keeps the resident buffers' state true however that ends. */
final class Dispatch {
  private final Executions.Services services;
  private final Caller caller;
  private final ExecutionRequest request;
  private final Device device;
  private final Plan plan;
  private final Segment body;
  private final Map<Slot, ResidentBuffer> created = new LinkedHashMap<>();

  /**
   * Work that uses no resident buffer stays out of the home worker, so that its crash cannot lose
   * any.
   */
  private final boolean atHome;

  private final Staged staged;
  private long lentAtNanos;

  Dispatch(
      Executions.Services services,
      Caller caller,
      ExecutionRequest request,
      Device device,
      Plan plan,
      Segment body) {
    this.services = services;
    this.caller = caller;
    this.request = request;
    this.device = device;
    this.plan = plan;
    this.body = body;
    this.atHome = plan.slots().stream().anyMatch(slot -> slot.resident != null);
    var downloads = new ArrayList<>(plan.outputs().values());
    if (!atHome) {
      downloads.addAll(plan.kept().values());
    }
    this.staged = new Staged(plan.slots(), downloads, body);
  }

  Staged staged() {
    return staged;
  }

  long lentAtNanos() {
    return lentAtNanos;
  }

  ResidentBuffer kept(Slot slot) {
    return slot.resident != null ? slot.resident : requireNonNull(created.get(slot));
  }

  Reply.Ran run(Segment room, Delivery delivery) throws InterruptedException {
    Buffers buffers = services.buffers();
    try {
      for (Slot slot : plan.kept().values()) {
        if (slot.resident == null) {
          created.computeIfAbsent(
              slot,
              _ ->
                  buffers.reserve(
                      caller.tenant(),
                      device,
                      slot.bytes(),
                      slot.isPlainBytes() ? null : slot.layout().asOnDevice(),
                      slot.itemBytes()));
        }
      }
      Reply.Ran ran =
          atHome
              ? device.pool().lend(caller, Role.HOME, worker -> runAtHome(worker, room, delivery))
              : runAnywhere(room, delivery);
      if (!atHome) {
        for (var entry : created.entrySet()) {
          services
              .transfers()
              .write(caller, entry.getValue(), 0, staged.download(entry.getKey(), room), false);
        }
      }
      created.values().forEach(buffers::publish);
      return ran;
    } catch (InterruptedException | RuntimeException e) {
      created.values().forEach(buffers::release);
      if (e instanceof WorkerLost lost) {
        throw new Failures(request, device, plan).ended(lost);
      }
      throw e;
    }
  }

  private Reply.Ran runAnywhere(Segment room, Delivery delivery) throws InterruptedException {
    var storage = new ArrayList<Storage>();
    plan.slots().forEach(slot -> storage.add(staged.storage(slot, Storage.TRANSIENT, room)));
    var errand =
        new Errand(
            segments(room),
            plan.programs(),
            command(storage),
            request.timeout(),
            progress(delivery));
    Reply reply = device.pool().run(caller, errand);
    lentAtNanos = errand.lentAtNanos();
    if (reply instanceof Reply.Ran ran) {
      return ran;
    }
    throw new Failures(request, device, plan).refused((Reply.Failed) reply);
  }

  private List<Segment> segments(Segment room) {
    return staged.usesBody() ? List.of(body, room) : List.of(room);
  }

  private Command.Run command(List<Storage> storage) {
    return new Command.Run(storage, plan.steps(), request.repeat(), plan.condition());
  }

  private LongConsumer progress(Delivery delivery) {
    long total = request.repeat() * plan.steps().size();
    return done -> delivery.progress(Math.clamp(done, 0, total), total);
  }

  private Reply.Ran runAtHome(Worker worker, Segment room, Delivery delivery)
      throws InterruptedException {
    lentAtNanos = System.nanoTime();
    progress(delivery).accept(0);
    for (Segment segment : segments(room)) {
      worker.attach(segment);
    }
    worker.load(plan.programs());
    created.values().forEach(buffer -> buffer.contents().reset());
    var storage = new ArrayList<Storage>();
    var changed = new ArrayList<Contents>();
    for (Slot slot : plan.slots()) {
      ResidentBuffer resident = slot.resident == null ? created.get(slot) : slot.resident;
      if (resident != null) {
        services.buffers().bring(resident, worker);
        if (slot.written || slot.resident == null) {
          changed.add(resident.contents());
        }
      }
      storage.add(
          staged.storage(
              slot, resident == null ? Storage.TRANSIENT : resident.contents().handle(), room));
    }
    changed.forEach(Contents::beforeWriter);
    String unfinished = "an execution that was writing it was cancelled";
    try {
      Reply reply = worker.run(command(storage), request.timeout(), progress(delivery));
      if (reply instanceof Reply.Ran ran) {
        unfinished = null;
        return ran;
      }
      Problem problem = new Failures(request, device, plan).refused((Reply.Failed) reply);
      unfinished = "an execution that was writing it ended with " + problem.code();
      throw problem;
    } catch (WorkerLost lost) {
      unfinished = lost.death().sentence() + " during an execution that could write it";
      throw lost;
    } finally {
      for (Contents contents : changed) {
        contents.afterWriter(worker.hasStarted(), unfinished);
      }
    }
  }
}
