package io.clserve.server.process;

import static java.util.Objects.requireNonNull;

import io.clserve.server.memory.Segment;
import io.clserve.server.settings.Limits;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.protocol.Bytes;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.ContextCommand;
import io.clserve.shared.protocol.FrameChannel;
import io.clserve.shared.protocol.Reply;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/** A worker in a process of its own. It remembers what the process has mapped and loaded. */
public final class ProcessWorker implements Worker, Segment.User {
  private static final int MAX_LOADED_PROGRAMS = 64;

  /** For work whose time does not depend on a kernel, besides {@link #SLOWEST_BYTES_PER_SECOND}. */
  private static final Duration ALLOWANCE = Duration.ofSeconds(60);

  private static final long SLOWEST_BYTES_PER_SECOND = 20 << 20;

  private final WorkerProcess process;
  private final Queue<Command> deferred = new ConcurrentLinkedQueue<>();
  private final SequencedSet<String> loaded = new LinkedHashSet<>();

  private volatile long residentBytes;

  private volatile boolean compiled;
  private volatile @Nullable RescueChannel rescueChannel;

  public ProcessWorker(WorkerProcess process) {
    this.process = process;
  }

  @Override
  public @Nullable ExitReason exitReason() {
    return process.exitReason();
  }

  @Override
  public boolean isKilled() {
    return exitReason() != null;
  }

  @Override
  public boolean isAlive() {
    return process.isAlive();
  }

  @Override
  public void detach(long segment) {
    later(new Command.Detach(segment));
  }

  @Override
  public void listen(Consumer<String> listener) {
    process.output.listen(listener);
  }

  @Override
  public void retire() throws InterruptedException {
    process.kill(ExitReason.RETIRED);
    process.output.awaitEnd(ALLOWANCE);
  }

  @Override
  public synchronized void addResidentBytes(long bytes) {
    residentBytes = Math.addExact(residentBytes, bytes);
  }

  @Override
  public void later(Command command) {
    if (exitReason() == null) {
      deferred.add(command);
    }
  }

  @Override
  public boolean hasDeferred() {
    return !deferred.isEmpty();
  }

  @Override
  public void sendDeferred() throws InterruptedException {
    for (Command command = deferred.peek(); command != null; command = deferred.peek()) {
      perform(command, UnixSocket.NO_DESCRIPTOR, 0);
      deferred.remove();
    }
  }

  @Override
  public void attach(Segment segment) throws InterruptedException {
    if (!segment.isAttachedTo(this)) {
      long bytes = segment.memory().byteSize();
      perform(new Command.Attach(segment.id(), bytes), segment.descriptor(), bytes);
      segment.attachedTo(this);
    }
  }

  @Override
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

  @Override
  public void perform(Command command, int descriptor, long bytes) throws InterruptedException {
    process.expect(Reply.Done.class, command, descriptor, allowance(bytes));
  }

  @Override
  public boolean allocate(long handle, long bytes) throws InterruptedException {
    if (rescueChannel == null) {
      rescueChannel = RescueChannel.open(process, ALLOWANCE);
    }
    return process.call(
            new Command.Allocate(handle, bytes),
            UnixSocket.NO_DESCRIPTOR,
            Bounds.of(allowance(bytes), Limits.MEMORY_BYTES))
        instanceof Reply.Done;
  }

  boolean rescue(long handle, int descriptor, long bytes, ExitReason cause) {
    return requireNonNull(rescueChannel).copy(handle, descriptor, bytes, cause);
  }

  @Override
  public Reply compile(Command compile, Duration timeout) throws InterruptedException {
    compiled = true;
    return process.call(compile, UnixSocket.NO_DESCRIPTOR, Bounds.of(timeout, 0));
  }

  @Override
  public Reply inContext(ContextCommand command, Duration each, Duration total, long memoryBytes)
      throws InterruptedException {
    return process.call(
        new Command.InContext(command),
        UnixSocket.NO_DESCRIPTOR,
        new Bounds(
            total.plus(allowance(memoryBytes)),
            each,
            memoryBytes + Limits.MEMORY_BYTES / 16,
            null));
  }

  @Override
  public Reply run(Submission submission, Runnable letOthersIn) throws InterruptedException {
    var watch = new RunWatch(submission, this);
    try {
      Reply reply = call(submission.run(), submission, watch);
      while (reply instanceof Reply.Paused(long run, long steps)) {
        watch.note(0, steps);
        waitInPause(submission, steps, letOthersIn);
        reply = resume(run, submission, watch);
      }
      return watch.outcome(reply);
    } catch (WorkerLost lost) {
      throw watch.outcome(lost);
    }
  }

  private void waitInPause(Submission submission, long steps, Runnable letOthersIn) {
    EarlyEnd.Residents residents = requireNonNull(submission.earlyEnd().residents());
    residents.paused(steps);
    // Meanwhile its storage is part of the process's memory.
    addResidentBytes(submission.bytes());
    letOthersIn.run();
    addResidentBytes(-submission.bytes());
    if (!isKilled()) {
      residents.resuming();
    }
  }

  /** A run that is cancelled in a pause must go on too, to come to its end. */
  private Reply resume(long run, Submission submission, RunWatch watch) {
    while (true) {
      try {
        return call(new Command.Resume(run), submission, watch);
      } catch (InterruptedException _) {
        watch.cancel();
      }
    }
  }

  private Reply call(Command command, Submission submission, RunWatch watch)
      throws InterruptedException {
    sendDeferred();
    for (Segment segment : submission.segments()) {
      attach(segment);
    }
    load(submission.programs());
    byte[] encoded =
        command instanceof Command.Run ? submission.encoded() : Command.CODEC.encode(command);
    return process.call(command, encoded, UnixSocket.NO_DESCRIPTOR, bounds(submission, watch));
  }

  @Override
  public void askToPause() {
    process.askToPause();
  }

  @Override
  public boolean isReadyFor(Submission submission) {
    if (hasDeferred() || submission.encoded().length > FrameChannel.MAX_AT_ONCE_BYTES) {
      return false;
    }
    for (Segment segment : submission.segments()) {
      if (!segment.isAttachedTo(this)) {
        return false;
      }
    }
    for (Command.Load program : submission.programs()) {
      if (!loaded.contains(program.program())) {
        return false;
      }
    }
    return true;
  }

  /** Makes its programs the last to be unloaded. */
  private void markUsed(Submission submission) {
    for (Command.Load program : submission.programs()) {
      loaded.addLast(program.program());
    }
  }

  @Override
  public PendingCommand send(Submission submission, CountDownLatch woken, Consumer<Reply> onReply) {
    markUsed(submission);
    Bounds bounds = bounds(submission, new RunWatch(submission, this));
    var pending = new PendingCommand(submission.run(), bounds, List.of(woken), onReply);
    process.sendAtOnce(pending, submission.encoded());
    return pending;
  }

  @Override
  public PendingCommand sendPack(
      List<Submission> submissions,
      Duration timeout,
      List<CountDownLatch> woken,
      Consumer<Reply> onReply) {
    var runs = new ArrayList<Bytes>(submissions.size());
    for (Submission each : submissions) {
      markUsed(each);
      runs.add(new Bytes(each.encoded()));
    }
    var pack = new Command.Pack(runs);
    var pending =
        new PendingCommand(pack, Bounds.of(timeout, Limits.MEMORY_BYTES / 16), woken, onReply);
    process.sendAtOnce(pending, Command.CODEC.encode(pack));
    return pending;
  }

  @Override
  public Reply await(PendingCommand sent) throws InterruptedException {
    RunWatch watch = sent.bounds.run();
    if (watch == null) {
      return process.await(sent);
    }
    try {
      return watch.outcome(process.await(sent));
    } catch (WorkerLost lost) {
      throw watch.outcome(lost);
    }
  }

  private Bounds bounds(Submission submission, RunWatch watch) {
    long bytes = submission.bytes();
    Duration total = watch.remaining().plus(allowance(bytes));
    return new Bounds(total, total, bytes + residentBytes + Limits.MEMORY_BYTES / 16, watch);
  }

  @Override
  public boolean hasStarted() {
    return process.hasStarted();
  }

  @Override
  public boolean hasCompiled() {
    return compiled;
  }

  private static Duration allowance(long bytes) {
    return ALLOWANCE.plusSeconds(bytes / SLOWEST_BYTES_PER_SECOND);
  }

  @Override
  public long pid() {
    return process.pid();
  }

  @Override
  public void kill(ExitReason cause) {
    process.kill(cause);
  }

  @Override
  public CompletableFuture<ExitReason> ended() {
    return process.ended();
  }

  @Override
  public long scratchBytes() {
    try {
      return FileUtils.sizeOfDirectory(process.scratch().toFile());
    } catch (UncheckedIOException | IllegalArgumentException _) {
      return 0; // A file went away during the count.
    }
  }
}
