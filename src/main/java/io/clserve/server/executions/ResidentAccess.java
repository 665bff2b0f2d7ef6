package io.clserve.server.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.buffers.Contents;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.devices.Device;
import io.clserve.server.plans.BoundBuffer;
import io.clserve.server.plans.Plan;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.DevicePool;
import io.clserve.server.pool.Lease;
import io.clserve.server.process.EarlyEnd;
import io.clserve.server.process.ExitReason;
import io.clserve.server.process.Worker;
import io.clserve.server.process.WorkerLost;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Storage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One run's use of resident buffers in place, and the new ones that it keeps. It keeps their state
 * true however the run ends.
 */
final class ResidentAccess implements EarlyEnd.Residents, AutoCloseable {
  private final RunInputs inputs;
  private final Buffers buffers;
  private final Caller caller;
  private final Device device;
  private final Plan plan;
  private final Map<BoundBuffer, ResidentBuffer> created = new LinkedHashMap<>();

  /**
   * Work that uses no resident buffer stays out of the home worker, so that its crash loses none.
   */
  final boolean atHome;

  /** How far a run got that was cancelled or out of time, if its buffers are valid. */
  private Reply.@Nullable Ran leftBy;

  /** What the run at home may change. */
  private final List<Contents> changed = new ArrayList<>(0);

  /** The steps that it had ended when it paused. Null unless it is in a pause. */
  private @Nullable Long pausedAfter;

  ResidentAccess(RunInputs inputs, Caller caller, Device device, Plan plan) {
    this.inputs = inputs;
    this.buffers = inputs.services.buffers();
    this.caller = caller;
    this.device = device;
    this.plan = plan;
    this.atHome =
        plan.buffers().stream().anyMatch(bound -> bound.resident != null || bound.origin() != null);
  }

  /** Takes room for the buffers that the run may keep. */
  void reserve() {
    for (BoundBuffer bound : plan.mayBeKept()) {
      if (residentOf(bound) == null) {
        created.put(bound, roomFor(bound));
      }
    }
  }

  private ResidentBuffer roomFor(BoundBuffer bound) {
    try {
      return buffers.reserve(
          caller.tenant(),
          device,
          bound.bytes(),
          bound.isPlainBytes() ? null : bound.layout().asOnDevice(),
          bound.items());
    } catch (Problem problem) {
      throw bound.swapGroup.size() == 1
          ? problem
          : new Problem(
              problem.code(),
              problem.detail()
                  + " Until the run ends, 'keep' needs room for each of the %d buffers that %s is swapped among."
                      .formatted(bound.swapGroup.size(), Problem.quote(bound.name)));
    }
  }

  private @Nullable ResidentBuffer residentOf(BoundBuffer bound) {
    return bound.resident != null ? bound.resident : created.get(bound);
  }

  /** The name by which the worker knows a buffer. */
  long handleOf(BoundBuffer bound) {
    ResidentBuffer resident = atHome ? residentOf(bound) : null;
    return resident == null ? Storage.TRANSIENT : resident.contents().handle();
  }

  /** Brings the buffers to the home worker, and makes the run there. */
  Reply.Ran runAtHome(Lease home, DevicePool.Work<Reply.Ran> run) throws InterruptedException {
    created.values().forEach(buffer -> buffer.contents().reset());
    changed.clear();
    pausedAfter = null;

    for (BoundBuffer bound : plan.buffers()) {
      if (bound.origin() != null) {
        buffers.bring(bound.origin(), home);
      }
      ResidentBuffer resident = residentOf(bound);
      if (resident != null) {
        buffers.bring(resident, home);

        if (bound.written || bound.resident == null) {
          changed.add(resident.contents());
        }
      }
    }
    changed.forEach(Contents::beforeWriter);
    inputs.setSafeToCancel(() -> buffers.areRestorable(caller.tenant(), device, created.values()));

    String unfinished = "an execution that was writing it was cancelled";
    try {
      Reply.Ran ran = run.with(home);
      unfinished = null;
      return ran;
    } catch (Problem problem) {
      unfinished = "an execution that was writing it ended with " + problem.code();
      throw problem;
    } catch (WorkerLost lost) {
      if (pausedAfter != null
          && writesLastingBuffer()
          && lost.exitReason() != ExitReason.SHUTDOWN) {
        throw lostInPause(lost, pausedAfter);
      }
      unfinished = lost.exitReason().sentence() + " during an execution that could write it";
      throw lost;
    } finally {
      if (pausedAfter == null) {
        for (Contents contents : changed) {
          contents.afterWriter(home.hasStarted(), leftBy == null ? unfinished : null);
        }
      }
      inputs.setSafeToCancel(() -> true);
    }
  }

  /** It must not start again, since its buffers may have been saved with its steps in them. */
  private static Problem lostInPause(WorkerLost lost, long steps) {
    return new Problem(
        Code.BUFFER_LOST,
        "The pipeline had paused for other work on your resident buffers when %s. It cannot go on, since the buffers that are not resident are lost. Resident ones that could be saved are as its first %d steps left them, and the others answer buffer-lost."
            .formatted(lost.exitReason().sentence(), steps));
  }

  /** In a pause its buffers are like any others, and so are saved before a kill. */
  @Override
  public void paused(long steps) {
    pausedAfter = steps;
    changed.forEach(contents -> contents.afterWriter(true, null));
  }

  @Override
  public void resuming() {
    pausedAfter = null;
    changed.forEach(Contents::beforeWriter);
  }

  /** No result would carry the warning of a write past a buffer's end, so that loses them. */
  @Override
  public void endedEarly(Reply.Ran ran) {
    leftBy = ran.overrun().isEmpty() ? ran : null;
  }

  /** That run, if it may have written a buffer that outlasts it. */
  Reply.@Nullable Ran leftBy() {
    return writesLastingBuffer() ? leftBy : null;
  }

  private boolean writesLastingBuffer() {
    return plan.buffers().stream().anyMatch(bound -> bound.written && bound.resident != null);
  }

  @Override
  public void beforeKill(Worker worker, Worker.Saver rescue) throws InterruptedException {
    buffers.rescue(caller.tenant(), device, worker, rescue);
  }

  /** Gives the kept buffers their ids. If the run was elsewhere, their bytes go home first. */
  Map<String, Result.Kept> publish(TransferLayout transfers, Reply.Ran ran)
      throws InterruptedException {
    var kept = new LinkedHashMap<String, ResidentBuffer>();
    for (var entry : plan.kept().entrySet()) {
      BoundBuffer now = plan.after(ran, entry.getValue());
      ResidentBuffer buffer = requireNonNull(residentOf(now));
      kept.put(entry.getKey(), buffer);
      if (!atHome) {
        inputs
            .services
            .transfers()
            .write(caller, buffer, 0, transfers.download(entry.getValue(), now), false);
      }
    }
    var published = new LinkedHashMap<String, Result.Kept>();
    kept.forEach(
        (name, buffer) -> {
          if (created.values().remove(buffer)) {
            buffers.publish(buffer);
          }
          published.put(name, new Result.Kept(buffer.id(), buffer.layout(), buffer.bytes()));
        });
    return published;
  }

  @Override
  public void close() {
    created.values().forEach(buffers::release);
  }
}
