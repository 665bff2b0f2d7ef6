package io.clserve.server.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.server.buffers.BufferOrder;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.devices.Device;
import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentRange;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Plan;
import io.clserve.server.plans.Planner;
import io.clserve.server.plans.StructMemory;
import io.clserve.server.pool.Caller;
import io.clserve.shared.model.Tenant;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The data of an accepted request: its body, and its resident buffers with its place in line for
 * them. An execution uses those buffers in place. Checks and sweeps use snapshots, so they can run
 * on any device, and can neither change a buffer nor lose it in a crash.
 */
public final class RunInputs implements AutoCloseable {
  enum Mode {
    IN_PLACE,
    SNAPSHOT
  }

  final Executions.Services services;
  final Mode mode;
  final Map<String, ResidentBuffer> residents;
  private final Segment body;
  private final StructMemory structMemory;
  private final @Nullable BufferOrder order;
  private final Map<ResidentBuffer, SegmentRange> snapshots = new HashMap<>();
  private volatile boolean isAskedToStop;
  private BooleanSupplier isSafeToCancel = () -> true;

  RunInputs(
      Executions.Services services,
      Tenant tenant,
      Mode mode,
      Map<String, ResidentBuffer> residents,
      Segment body) {
    this.services = services;
    this.mode = mode;
    this.residents = residents;
    this.structMemory = new StructMemory(services.textMemory(), tenant);
    this.body = body.retain();
    this.order = residents.isEmpty() ? null : new BufferOrder(residents.values());
  }

  public Segment body() {
    return body;
  }

  public ResidentBuffer resident(String id) {
    return requireNonNull(residents.get(id));
  }

  /** Builds and validates. */
  public PreparedRun prepare(Caller caller, ExecutionRequest request, Device device)
      throws InterruptedException {
    return new PreparedRun(this, caller, request, device, plan(caller, request, device, null));
  }

  BuiltPlan plan(
      Caller caller, ExecutionRequest request, Device device, @Nullable BuiltPlan earlier)
      throws InterruptedException {
    long start = System.nanoTime();
    var builds = new StepPrograms(services, caller, request, device);
    SortedMap<Integer, Planner.Built> programs = builds.build();
    long buildNanos = System.nanoTime() - start;
    Planner planner =
        earlier != null
            ? earlier.planner()
            : new Planner(request, device, residents, services.limits(), structMemory);
    Plan plan = earlier != null ? earlier.plan().copy() : planner.plan(programs);
    return new BuiltPlan(planner, plan, programs, builds.cache(), buildNanos);
  }

  /** Waits for earlier work on the resident buffers. That may need memory, so hold none. */
  public void awaitTurn(Caller caller) throws InterruptedException {
    if (order != null) {
      order.await(caller);
    }
  }

  /** The room for the snapshots that are yet to be taken. */
  public long snapshotBytes() {
    return mode == Mode.IN_PLACE || !snapshots.isEmpty()
        ? 0
        : residents.values().stream()
            .mapToLong(buffer -> TransferLayout.aligned(buffer.bytes()))
            .sum();
  }

  /** Copies the resident buffers, once it is their turn, and lets later work on them go ahead. */
  public void takeSnapshots(Caller caller, Segment segment, long offset)
      throws InterruptedException {
    if (mode == Mode.IN_PLACE || order == null || !snapshots.isEmpty()) {
      return;
    }
    var taken = new HashMap<ResidentBuffer, SegmentRange>();
    for (ResidentBuffer buffer : residents.values()) {
      var range = new SegmentRange(segment, offset, buffer.bytes());
      services.transfers().readPiece(caller, buffer, 0, range);
      taken.put(buffer, range);
      offset += TransferLayout.aligned(buffer.bytes());
    }
    snapshots.putAll(taken);
    order.close();
  }

  public SegmentRange snapshotOf(ResidentBuffer buffer) {
    return requireNonNull(snapshots.get(buffer));
  }

  /** Has its run end after the present outermost round. Any thread may ask. */
  public void askToStop() {
    isAskedToStop = true;
  }

  boolean isAskedToStop() {
    return isAskedToStop;
  }

  /** Says how to tell that ending the run which is about to be sent can lose no resident buffer. */
  synchronized void setSafeToCancel(BooleanSupplier test) {
    isSafeToCancel = test;
  }

  /** The lock keeps such a run from starting between the test and the cancellation. */
  synchronized void cancelIfSafe(Runnable cancel) {
    if (isSafeToCancel.getAsBoolean()) {
      cancel.run();
    }
  }

  @Override
  public void close() {
    if (order != null) {
      order.close();
    }
    structMemory.close();
    body.close();
  }
}
