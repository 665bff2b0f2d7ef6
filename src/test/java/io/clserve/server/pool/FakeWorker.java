package io.clserve.server.pool;

import io.clserve.server.memory.Segment;
import io.clserve.server.process.ExitReason;
import io.clserve.server.process.PendingCommand;
import io.clserve.server.process.Submission;
import io.clserve.server.process.Worker;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.ContextCommand;
import io.clserve.shared.protocol.Reply;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/** A worker with no process, whose commands all succeed at once. */
final class FakeWorker implements Worker {
  private final long pid;
  private final CompletableFuture<ExitReason> ended = new CompletableFuture<>();
  private ExitReason exitReason;
  boolean failsToSend;
  int pauseRequests;

  FakeWorker(long pid) {
    this.pid = pid;
  }

  /** The process goes, some time after it was killed. */
  void exit() {
    if (exitReason != null) {
      ended.complete(exitReason);
    }
  }

  @Override
  public long pid() {
    return pid;
  }

  @Override
  public ExitReason exitReason() {
    return exitReason;
  }

  @Override
  public void kill(ExitReason cause) {
    exitReason = exitReason == null ? cause : exitReason;
  }

  @Override
  public void retire() {
    kill(ExitReason.RETIRED);
  }

  @Override
  public CompletableFuture<ExitReason> ended() {
    return ended;
  }

  @Override
  public void listen(Consumer<String> listener) {}

  @Override
  public void addResidentBytes(long bytes) {}

  @Override
  public void later(Command command) {}

  @Override
  public boolean hasDeferred() {
    return false;
  }

  @Override
  public void sendDeferred() {}

  @Override
  public void attach(Segment segment) {}

  @Override
  public void load(Collection<Command.Load> programs) {}

  @Override
  public void perform(Command command, int descriptor, long bytes) {}

  @Override
  public boolean allocate(long handle, long bytes) {
    return true;
  }

  @Override
  public Reply inContext(ContextCommand command, Duration each, Duration total, long memoryBytes) {
    return new Reply.Done();
  }

  @Override
  public Reply compile(Command compile, Duration timeout) {
    return new Reply.Done();
  }

  @Override
  public void askToPause() {
    pauseRequests++;
  }

  @Override
  public Reply run(Submission submission, Runnable letOthersIn) {
    return new Reply.Done();
  }

  @Override
  public boolean isReadyFor(Submission submission) {
    return failsToSend;
  }

  @Override
  public PendingCommand send(Submission submission, CountDownLatch woken, Consumer<Reply> onReply) {
    throw new OutOfMemoryError("Java heap space");
  }

  @Override
  public PendingCommand sendPack(
      List<Submission> submissions,
      Duration timeout,
      List<CountDownLatch> woken,
      Consumer<Reply> onReply) {
    throw new OutOfMemoryError("Java heap space");
  }

  @Override
  public Reply await(PendingCommand call) {
    return new Reply.Done();
  }

  @Override
  public boolean hasStarted() {
    return true;
  }

  @Override
  public boolean hasCompiled() {
    return false;
  }

  @Override
  public long scratchBytes() {
    return 0;
  }
}
