package io.clserve.server.contexts;

import io.clserve.server.contexts.ContextEnded.Reason;
import io.clserve.server.devices.Device;
import io.clserve.server.memory.Budget;
import io.clserve.server.memory.SegmentRange;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.DedicatedWorker;
import io.clserve.server.pool.Role;
import io.clserve.server.process.ExitReason;
import io.clserve.server.process.Worker;
import io.clserve.server.process.WorkerLost;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.ContextCommand;
import io.clserve.shared.protocol.ContextReply;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Span;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;

/**
 * One client's OpenCL context: its worker, its memory, and its place in the sequence of batches.
 */
public final class RemoteContext {
  static final String ID_KIND = "ctx";

  /** What its owner and the actuator are told. */
  public record Description(
      String id, String device, String createdAt, long timeoutMs, long memoryBytes, long batches) {}

  /**
   * What it is given on its device.
   *
   * @param memory is the budget of all that is resident there
   * @param place counts it among the device's contexts
   */
  record Grant(Device device, DedicatedWorker worker, Budget memory, Budget.Reservation place) {}

  private final String id = Ids.next(ID_KIND);
  private final Instant createdAt = Instant.now();
  private final Tenant tenant;
  private final Grant grant;
  private final Duration timeout;
  private final Duration maxBatchTime;
  private final Budget.Reservation memory;
  private final ApplicationEventPublisher events;

  /** Held by whoever uses the worker. */
  private final ReentrantLock use = new ReentrantLock();

  /** Null until it has ended. */
  private final AtomicReference<@Nullable String> cause = new AtomicReference<>();

  private volatile long batches;
  private volatile long seenNanos = System.nanoTime();

  RemoteContext(
      Tenant tenant,
      Grant grant,
      Duration timeout,
      Duration maxBatchTime,
      ApplicationEventPublisher events) {
    this.tenant = tenant;
    this.grant = grant;
    this.timeout = timeout;
    this.maxBatchTime = maxBatchTime;
    this.memory = grant.memory.tryReserve(tenant, 0).orElseThrow();
    this.events = events;
  }

  public String id() {
    return id;
  }

  public Tenant tenant() {
    return tenant;
  }

  public Device device() {
    return grant.device;
  }

  Instant createdAt() {
    return createdAt;
  }

  public long pid() {
    return grant.worker.worker().pid();
  }

  public Description describe() {
    return new Description(
        id, device().id(), createdAt.toString(), timeout.toMillis(), memory.bytes(), batches);
  }

  /** Notes that its client is there, unless it is too late. */
  void touch() {
    requireAlive();
    seenNanos = System.nanoTime();
  }

  Duration silence() {
    return Duration.ofNanos(System.nanoTime() - seenNanos);
  }

  boolean isAlive() {
    return cause.get() == null;
  }

  private void requireAlive() {
    if (!isAlive()) {
      throw lost();
    }
  }

  private Problem lost() {
    return new Problem(Code.CONTEXT_LOST, "The context is lost, with its buffers. " + cause.get());
  }

  /** Runs the batch if it is the next. Unless the context is lost, a refusal changes nothing. */
  ContextReply.Finished run(
      Caller caller, Batch batch, @Nullable SegmentRange input, @Nullable SegmentRange output)
      throws InterruptedException {
    return withWorker(
        caller,
        Role.CONTEXT,
        this::failedBy,
        worker -> {
          if (batch.sequence != batches + 1) {
            throw new Problem(
                Code.OUT_OF_SEQUENCE,
                "The next batch is number %d, not %d. Nothing ran."
                    .formatted(batches + 1, batch.sequence));
          }
          var command =
              new ContextCommand.Batch(
                  batch.commands,
                  batch.profiled,
                  attach(input, worker),
                  attach(output, worker),
                  reserve(batch.demand.bytes()));
          var finished = expect(ContextReply.Finished.class, send(worker, command));
          batches = batch.sequence;
          memory.shrinkTo(Math.max(0, finished.memoryBytes()));
          return finished;
        });
  }

  private static @Nullable Span attach(@Nullable SegmentRange range, Worker worker)
      throws InterruptedException {
    if (range == null) {
      return null;
    }
    worker.attach(range.segment());
    return range.span();
  }

  /**
   * Takes all that a batch could need, or else all that is free, and returns the new total. The
   * worker then fails the creations that go beyond it.
   */
  private long reserve(long wanted) {
    long more;
    do {
      more = wanted == 0 ? 0 : Math.min(wanted, grant.memory.freeBytes(tenant));
    } while (!memory.tryGrowTo(memory.bytes() + more));
    return memory.bytes();
  }

  /** Sends a command in a turn on the device. */
  Reply inTurn(Caller caller, ContextCommand command) throws InterruptedException {
    return withWorker(caller, Role.CONTEXT, this::failedBy, worker -> send(worker, command));
  }

  /** Gives the work its worker to compile with, which takes no turn on the device. */
  <T> T compile(Caller caller, Duration limit, Use<Channel, T> work) throws InterruptedException {
    return withWorker(
        caller,
        Role.BUILD,
        lost -> compilerFailedBy(lost, limit),
        worker -> work.of(command -> worker.inContext(command, limit, limit, memory.bytes())));
  }

  private Reply send(Worker worker, ContextCommand command) throws InterruptedException {
    return worker.inContext(command, timeout, maxBatchTime, memory.bytes());
  }

  /** A kernel on a CPU can have made its worker say anything. */
  <T extends ContextReply> T expect(Class<T> type, Reply reply) {
    if (reply instanceof Reply.OfContext(ContextReply inner) && type.isInstance(inner)) {
      return type.cast(inner);
    }
    throw endByWorker("Its worker gave the wrong kind of reply");
  }

  interface Use<W, T> {
    T of(W worker) throws InterruptedException;
  }

  /** Sends commands to its worker. */
  interface Channel {
    Reply send(ContextCommand command) throws InterruptedException;
  }

  private <T> T withWorker(
      Caller caller, Role role, Function<WorkerLost, Problem> onLoss, Use<Worker, T> work)
      throws InterruptedException {
    use.lockInterruptibly();
    try {
      requireAlive();
      return grant.worker.use(caller, role, lease -> work.of(lease.worker()));
    } catch (WorkerLost lost) {
      throw onLoss.apply(lost);
    } finally {
      use.unlock();
    }
  }

  /** Ends it, and returns the problem for the request that was with its worker. */
  private Problem failedBy(WorkerLost lost) {
    return switch (lost.exitReason()) {
      case TIMEOUT ->
          endWith(
              Reason.TIMEOUT,
              Code.KERNEL_TIMEOUT,
              "A command was still running on %s after %d ms, or its batch after %d ms, and was stopped. Look for an endless loop, or raise the context's 'timeoutMs' (CLSERVE_TIMEOUT_MS)."
                  .formatted(device().id(), timeout.toMillis(), maxBatchTime.toMillis()));
      case CRASH ->
          endWith(
              Reason.CRASH,
              Code.KERNEL_CRASHED,
              "A kernel crashed on %s: %s. The usual cause is an index outside a buffer."
                  .formatted(device().id(), lost.getMessage()));
      case LIMIT, FAULT -> endByWorker(causeOf(lost.exitReason()) + ": " + lost.getMessage());
      case CANCELLED, KILLED, RETIRED, SHUTDOWN -> endByWorker(causeOf(lost.exitReason()));
    };
  }

  private Problem compilerFailedBy(WorkerLost lost, Duration limit) {
    return switch (lost.exitReason()) {
      case TIMEOUT ->
          endByWorker(
              "The compiler did not finish within %d ms (clserve.limits.build-timeout)"
                  .formatted(limit.toMillis()));
      case CRASH -> endByWorker("The compiler crashed: " + lost.getMessage());
      default -> failedBy(lost);
    };
  }

  private Problem endByWorker(String why) {
    end(Reason.WORKER, why + ".");
    return lost();
  }

  private Problem endWith(Reason reason, Code code, String why) {
    return end(reason, why) ? new Problem(code, why) : lost();
  }

  private static String causeOf(ExitReason reason) {
    // The pool retires a context's worker for nothing else.
    return reason == ExitReason.RETIRED
        ? "Its driver's files went over clserve.workers.scratch"
        : StringUtils.capitalize(reason.sentence());
  }

  /** Ends it if its worker has ended between two requests. */
  void checkWorker() {
    ExitReason reason = grant.worker.worker().exitReason();
    if (reason != null && !use.isLocked()) {
      end(Reason.WORKER, causeOf(reason) + ".");
    }
  }

  /** Ends it, because nobody can be told what became of its batch. */
  public void abandon() {
    end(Reason.ABANDONED, "Its client hung up during a batch.");
  }

  /** Ends it as its client asks. An idle worker is kept, since starting one is slow. */
  void close() {
    String why = "It was deleted.";
    if (!use.tryLock()) {
      end(Reason.CLOSED, why);
      return;
    }
    try {
      if (markEnded(Reason.CLOSED, why)) {
        grant.worker.worker().later(new Command.InContext(new ContextCommand.Close()));
        grant.worker.giveBack();
        memory.close();
      }
    } finally {
      use.unlock();
    }
  }

  /** Kills its worker, and says whether this is the cause that counts. */
  boolean end(Reason reason, String why) {
    boolean first = markEnded(reason, why);
    if (first) {
      Worker worker = grant.worker.worker();
      worker.kill(ExitReason.RETIRED);
      var _ = worker.ended().thenRunAsync(this::freeMemory, Thread::startVirtualThread);
    }
    return first;
  }

  /** Waits for a batch that is under way, which could reserve more. */
  private void freeMemory() {
    use.lock();
    try {
      memory.close();
    } finally {
      use.unlock();
    }
  }

  private boolean markEnded(Reason reason, String why) {
    boolean first = cause.compareAndSet(null, why);
    if (first) {
      grant.place.close();
      events.publishEvent(new ContextEnded(device().id(), reason));
    }
    return first;
  }
}
