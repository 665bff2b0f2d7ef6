package io.clserve.server.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.server.devices.Device;
import io.clserve.server.formats.Tensor;
import io.clserve.server.memory.Segment;
import io.clserve.server.plans.BoundBuffer;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Plan;
import io.clserve.server.plans.Planner;
import io.clserve.server.plans.Step;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.DevicePool;
import io.clserve.server.pool.Lease;
import io.clserve.server.pool.Role;
import io.clserve.server.process.EarlyEnd;
import io.clserve.server.process.Submission;
import io.clserve.server.process.WorkerLost;
import io.clserve.shared.model.Finding;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Parameter;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The one way from a request to a worker. It is made from a plan that has been validated. Then it
 * reserves its memory once, is submitted under a lease, and collects its result. On snapshots it
 * changes nothing, and so can be submitted again and again.
 */
public final class PreparedRun implements AutoCloseable {
  private final RunInputs inputs;
  private final Caller caller;
  private final ExecutionRequest request;
  private final Device device;
  private final BuiltPlan built;
  private final OutputSelection outputs;

  /** Null if it runs on snapshots. */
  private final @Nullable ResidentAccess residents;

  private @Nullable TransferLayout transfers;
  private long queueNanos;

  PreparedRun(
      RunInputs inputs, Caller caller, ExecutionRequest request, Device device, BuiltPlan built) {
    this.inputs = inputs;
    this.caller = caller;
    this.request = request;
    this.device = device;
    this.built = built;
    outputs = new OutputSelection(built.planner(), plan());
    residents =
        inputs.mode == RunInputs.Mode.IN_PLACE
            ? new ResidentAccess(inputs, caller, device, plan())
            : null;
  }

  public Plan plan() {
    return built.plan();
  }

  /** It can be changed until {@link #segmentBytes} or {@link #reserve}. */
  public OutputSelection outputs() {
    return outputs;
  }

  /** The id of the first launch's program. */
  public @Nullable String program() {
    return built.programs().isEmpty() ? null : firstProgram().program().id();
  }

  /** The names of a plain execution's parameters. A pipeline has none. */
  public List<String> parameters() {
    return !request.pipeline() && request.steps().getFirst() instanceof Step.Launch launch
        ? firstProgram().build().kernel(launch.kernel()).parameters().stream()
            .map(Parameter::name)
            .toList()
        : List.of();
  }

  private Planner.Built firstProgram() {
    return built.programs().firstEntry().getValue();
  }

  public boolean usesLocalMemory() {
    return built.programs().values().stream()
        .flatMap(program -> program.build().kernels().stream())
        .anyMatch(KernelInfo::usesLocalMemory);
  }

  /** The room that it needs for converted inputs and for outputs. */
  public long segmentBytes() {
    return layout().bytes();
  }

  private TransferLayout layout() {
    if (transfers == null) {
      var downloads = new ArrayList<>(outputs.buffers());
      if (residents != null && !residents.atHome) {
        downloads.addAll(plan().kept().values());
      }
      transfers = new TransferLayout(plan().buffers(), downloads, inputs.body());
    }
    return transfers;
  }

  /** Waits for its turn and for memory, and converts the inputs. */
  public void reserve(ResultSink sink) throws InterruptedException {
    requireDeliverable(sink);
    long start = System.nanoTime();
    inputs.awaitTurn(caller);
    TransferLayout layout = layout();
    Segment segment = layout.place(sink.resultSegment(layout.bytes() + inputs.snapshotBytes()));
    inputs.takeSnapshots(caller, segment, layout.bytes());
    queueNanos = System.nanoTime() - start;
    sink.busy(true);
    layout.convert(plan().warnings()::add);
    sink.busy(false);
    if (residents != null) {
      residents.reserve();
    } else {
      layout.uploadResidentsFrom(inputs::snapshotOf);
    }
  }

  private void requireDeliverable(ResultSink sink) {
    sink.requireDeliverable(outputs.layouts(), residents != null && !plan().kept().isEmpty());
  }

  /** Makes its only run. Away from home, that is sent the moment that a worker is free. */
  Reply.Ran run(ResultSink sink) throws InterruptedException {
    Submission submission = submission(true, sink);
    DevicePool.Work<Reply.Ran> submit = lease -> submit(lease, submission);
    ResidentAccess access = requireNonNull(residents);
    return access.atHome
        ? withWorker(
            new Lease.Request(caller, Role.HOME, Lease.Access.SHARED, null),
            home -> access.runAtHome(home, submit))
        : withWorker(new Lease.Request(caller, Role.RUN, Lease.Access.SHARED, submission), submit);
  }

  /** Leases a worker for runs on snapshots, with the device to itself if {@code exclusive}. */
  public <T> T withWorker(Caller waiter, boolean exclusive, DevicePool.Work<T> work)
      throws InterruptedException {
    Lease.Access access = exclusive ? Lease.Access.EXCLUSIVE : Lease.Access.SHARED;
    return withWorker(new Lease.Request(waiter, Role.RUN, access, null), work);
  }

  private <T> T withWorker(Lease.Request wanted, DevicePool.Work<T> work)
      throws InterruptedException {
    long start = System.nanoTime() - queueNanos;
    try {
      return device
          .pool()
          .withWorker(
              wanted,
              lease -> {
                queueNanos = lease.grantedNanos() - start;
                return work.with(lease);
              });
    } catch (WorkerLost lost) {
      throw new Failures(request, device, plan()).ended(lost);
    }
  }

  /** Runs once. With {@code download}, {@link #tensors} then holds what it gave. */
  public Reply.Ran submit(Lease lease, boolean download, ResultSink sink)
      throws InterruptedException {
    return submit(lease, submission(download, sink));
  }

  private Reply.Ran submit(Lease lease, Submission submission) throws InterruptedException {
    Reply reply = lease.run(submission);
    if (!(reply instanceof Reply.Ran ran)) {
      throw new Failures(request, device, plan())
          .refused((Reply.Failed) reply, residents == null ? null : residents.leftBy());
    }
    queueNanos += lease.pausedNanos();
    outputs.followSwaps(ran);
    if (!device.info().isSimulator()) {
      inputs
          .services
          .events()
          .publishEvent(TransferLayout.moved(device.id(), submission.run().storage()));
    }
    return ran;
  }

  private Submission submission(boolean download, ResultSink sink) {
    TransferLayout layout = layout();
    var storage = new ArrayList<Storage>();
    for (BoundBuffer bound : plan().buffers()) {
      storage.add(
          layout.storage(
              bound, residents == null ? Storage.TRANSIENT : residents.handleOf(bound), download));
    }
    long total = plan().stepCount();
    return new Submission(
        layout.segments(),
        plan().programs(),
        plan().command(storage, request.timed()),
        request.timeout(),
        done -> {
          sink.busy(true);
          // For loops with varying bounds, the total can be an estimate.
          sink.progress(done, Math.max(done, total));
        },
        new EarlyEnd(
            inputs::isAskedToStop,
            request.stopsOnTimeout(),
            residents != null && residents.atHome ? residents : null));
  }

  /** The outputs. They are valid until the next download. */
  public Map<String, Tensor> tensors() {
    return outputs.tensors(layout());
  }

  /**
   * Makes the answer of the last run.
   *
   * @param findings null unless it was a check
   * @param startNanos when the request arrived
   */
  public Result collect(
      Reply.Ran ran, @Nullable List<Finding> findings, ResultSink sink, long startNanos)
      throws InterruptedException {
    TransferLayout layout = layout();
    if (!ran.flow().origins().isEmpty()) {
      // Swaps can have given an output another shape.
      requireDeliverable(sink);
    }
    Map<String, Result.Kept> kept = residents == null ? Map.of() : residents.publish(layout, ran);
    long steps = ran.flow().steps();
    boolean stopped = ran.flow().ending() == Reply.Ending.STOPPED;
    sink.progress(steps, stopped ? Math.max(steps, plan().stepCount()) : steps);
    List<String> warnings = plan().warningsAfter(ran, inputs.services.limits());
    if (residents == null && !outputs.writtenResidents().isEmpty()) {
      warnings.add("A check works on copies, so the resident buffers are as they were.");
    }
    var timing =
        new Timing(
            queueNanos,
            built.buildNanos(),
            ran.uploadNanos(),
            request.timed() ? ran.kernelNanos() : null,
            ran.downloadNanos(),
            System.nanoTime() - startNanos,
            request.pipeline() && request.timed() ? plan().stepTimes(ran) : List.of());
    return new Result(
        tensors(),
        kept,
        request.encoding(),
        device.id(),
        program(),
        built.cache(),
        ran.stdout(),
        warnings,
        findings,
        request.hasRounds() || stopped ? ran.rounds() : null,
        stopped,
        timing,
        layout.segment().retain(),
        null);
  }

  @Override
  public void close() {
    if (residents != null) {
      residents.close();
    }
    if (transfers != null) {
      transfers.close();
    }
  }
}
