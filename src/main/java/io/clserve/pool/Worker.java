package io.clserve.pool;

import io.clserve.linux.UnixSocket;
import io.clserve.protocol.Command;
import io.clserve.protocol.FrameChannel;
import io.clserve.protocol.Reply;
import io.clserve.protocol.Storage;
import io.clserve.settings.Limits;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.SequencedSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A worker, for whoever has it on loan. It remembers what the process has mapped and loaded. */
public final class Worker {
  private static final int MAX_LOADED_PROGRAMS = 64;

  /** For work whose time does not depend on a kernel, besides {@link #SLOWEST_BYTES_PER_SECOND}. */
  private static final Duration ALLOWANCE = Duration.ofSeconds(60);

  private static final long SLOWEST_BYTES_PER_SECOND = 20 << 20;

  final WorkerProcess process;
  private final Queue<Command> deferred = new ConcurrentLinkedQueue<>();
  private final SequencedSet<String> loaded = new LinkedHashSet<>();
  private volatile @Nullable Occupant occupant;
  private volatile long residentBytes;
  private final AtomicBoolean used = new AtomicBoolean();
  private long deviceNanos;
  private volatile boolean compiled;
  volatile boolean accompanied;

  Worker(WorkerProcess process) {
    this.process = process;
  }

  /** Why it ended, or null while it lives. */
  public @Nullable Death death() {
    return process.death();
  }

  /** Whether other work has been on the device at any time of this loan. */
  public boolean wasAccompanied() {
    return accompanied;
  }

  /** Passes on what the process writes to its standard error from now on, piece by piece. */
  public void listen(Consumer<String> listener) {
    process.output.listen(listener);
  }

  /** Ends the process, and waits until the listener has had all that it wrote. */
  public void retire() throws InterruptedException {
    process.kill(Death.RETIRED);
    process.output.awaitEnd(ALLOWANCE);
  }

  public void occupy(Occupant buffers) {
    occupant = buffers;
  }

  @Nullable Occupant occupant() {
    return occupant == null || occupant.isEmpty() ? null : occupant;
  }

  /**
   * Counts resident buffers toward the memory that the process may use, which on a CPU they are.
   */
  public synchronized void addResidentBytes(long bytes) {
    residentBytes = Math.addExact(residentBytes, bytes);
  }

  /** Has a command sent when the worker is next free. Anyone may call this. */
  public void later(Command command) {
    if (death() == null) {
      deferred.add(command);
    }
  }

  boolean hasDeferred() {
    return !deferred.isEmpty();
  }

  void sendDeferred() throws InterruptedException {
    for (Command command = deferred.peek(); command != null; command = deferred.peek()) {
      perform(command, UnixSocket.NO_DESCRIPTOR, 0);
      deferred.remove();
    }
  }

  /** Maps a segment in the worker, unless it is already. */
  public void attach(Segment segment) throws InterruptedException {
    if (!segment.isAttachedTo(this)) {
      long bytes = segment.memory().byteSize();
      perform(new Command.Attach(segment.id, bytes), segment.file.descriptor(), bytes);
      segment.attachedTo(this);
    }
  }

  /** Loads the programs that it lacks, and unloads the least recently used beyond its limit. */
  public void load(Collection<Command.Load> programs) throws InterruptedException {
    for (Command.Load program : programs) {
      if (!loaded.contains(program.program())) {
        perform(program, UnixSocket.NO_DESCRIPTOR, 0);
      }
      loaded.addLast(program.program());
    }
    while (loaded.size() > Math.max(MAX_LOADED_PROGRAMS, programs.size())) {
      later(new Command.Unload(loaded.removeFirst()));
    }
  }

  /** Sends a command that can fail only with the worker. */
  public void perform(Command command, int descriptor, long bytes) throws InterruptedException {
    process.expect(Reply.Done.class, command, descriptor, allowance(bytes));
  }

  /** Creates a resident buffer, and says whether the device had room. */
  public boolean allocate(long handle, long bytes) throws InterruptedException {
    return process.call(
            new Command.Allocate(handle, bytes),
            UnixSocket.NO_DESCRIPTOR,
            WorkerProcess.Bounds.of(allowance(bytes), Limits.MEMORY_BYTES))
        instanceof Reply.Done;
  }

  public Reply compile(Command.Compile compile, Duration timeout) throws InterruptedException {
    compiled = true;
    return process.call(compile, UnixSocket.NO_DESCRIPTOR, WorkerProcess.Bounds.of(timeout, 0));
  }

  /** Runs, and tells of the steps done while that takes long. */
  public Reply run(Command.Run run, Duration timeout, LongConsumer progress)
      throws InterruptedException {
    Reply reply = process.call(run, UnixSocket.NO_DESCRIPTOR, bounds(run, timeout, progress));
    if (reply instanceof Reply.Ran ran) {
      worked(ran);
    }
    return reply;
  }

  Reply run(Errand errand) throws InterruptedException {
    sendDeferred();
    for (Segment segment : errand.segments) {
      attach(segment);
    }
    load(errand.programs);
    return run(errand.run, errand.timeout, errand.progress);
  }

  /**
   * Sends an errand without waiting, unless something must go before it.
   *
   * @param handOn ends the loan if the run succeeds, before the caller hears of that
   */
  @Nullable Call sendIfReady(Errand errand, CountDownLatch woken, Runnable handOn) {
    if (hasDeferred() || errand.encoded.length > FrameChannel.MAX_AT_ONCE_BYTES) {
      return null;
    }
    for (Segment segment : errand.segments) {
      if (!segment.isAttachedTo(this)) {
        return null;
      }
    }
    for (Command.Load program : errand.programs) {
      if (!loaded.contains(program.program())) {
        return null;
      }
      loaded.addLast(program.program());
    }
    var call =
        new Call(
            errand.run,
            woken,
            ran -> {
              worked(ran);
              handOn.run();
            });
    process.sendAtOnce(call, errand.encoded, errand.timeout);
    return call;
  }

  /** Waits for an errand that was sent. The worker may be another request's by now. */
  Reply await(Call call, Errand errand) throws InterruptedException {
    Reply reply = process.await(call, bounds(errand.run, errand.timeout, errand.progress));
    if (reply instanceof Reply.Ran ran && call.keepWorker()) {
      worked(ran);
    }
    return reply;
  }

  private WorkerProcess.Bounds bounds(Command.Run run, Duration timeout, LongConsumer progress) {
    long bytes = 0;
    for (Storage storage : run.storage()) {
      bytes += storage.bytes();
    }
    return new WorkerProcess.Bounds(
        timeout.plus(allowance(bytes)),
        timeout,
        bytes + residentBytes + Limits.MEMORY_BYTES / 16,
        progress);
  }

  private void worked(Reply.Ran ran) {
    deviceNanos = Math.max(1, ran.uploadNanos() + ran.kernelNanos() + ran.downloadNanos());
  }

  /** Whether the last run got as far as its kernels, however it ended. */
  public boolean hasStarted() {
    return process.hasStarted();
  }

  /** The device's time for the run that succeeded on this loan, or 0 if none did. */
  long takeDeviceNanos() {
    used.set(true);
    long nanos = deviceNanos;
    deviceNanos = 0;
    return nanos;
  }

  boolean hasCompiled() {
    return compiled;
  }

  /** Whether it was lent since this was last asked. */
  boolean takeUsed() {
    return used.getAndSet(false);
  }

  private static Duration allowance(long bytes) {
    return ALLOWANCE.plusSeconds(bytes / SLOWEST_BYTES_PER_SECOND);
  }
}
