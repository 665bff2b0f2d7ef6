package io.clserve.server.process;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.linux.Libc;
import io.clserve.shared.linux.MemoryFile;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.FrameChannel;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Status;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The server's end of one worker: sends a command, waits for its reply, and watches the process
 * meanwhile.
 */
final class WorkerProcess {
  private static final Logger LOG = LoggerFactory.getLogger(WorkerProcess.class);
  private static final int MAX_REPLY_BYTES =
      (int) Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 8);
  private static final long WATCH_NANOS = Duration.ofMillis(100).toNanos();

  private static final int EXIT_SECONDS = 2;

  private static final int SIGKILL = 9;

  private static final Reply ENDED = new Reply.Failed(Reply.Fault.BROKEN, "", -1);

  private final Process process;
  private final UnixSocket socket;
  private final FrameChannel<Reply, Command> channel;
  final OutputTail output;
  private final Path scratch;
  private final Spin spin;
  private final Settings.Workers limits;
  private final MemoryFile statusFile = MemoryFile.allocate(Status.BYTES);

  /** Replaced by a copy when the process has gone. */
  @GuardedBy("this")
  private Status status = new Status(statusFile.memory());

  @GuardedBy("this")
  private @Nullable PendingCommand current;

  private volatile boolean sawUsersCode;
  private final AtomicBoolean watchdogSet = new AtomicBoolean();
  private final AtomicReference<@Nullable ExitReason> exitReason = new AtomicReference<>();
  private final CompletableFuture<ExitReason> ended = new CompletableFuture<>();

  WorkerProcess(
      Process process,
      UnixSocket socket,
      OutputTail output,
      Path scratch,
      Settings.Workers limits,
      Spin spin) {
    this.process = process;
    this.socket = socket;
    this.channel = new FrameChannel<>(socket, Reply.CODEC, Command.CODEC, MAX_REPLY_BYTES, spin);
    this.output = output;
    this.scratch = scratch;
    this.spin = spin;
    this.limits = limits;
    Thread.ofPlatform().daemon().name("worker-" + process.pid()).start(this::receive);
  }

  long pid() {
    return process.pid();
  }

  boolean isAlive() {
    return process.isAlive();
  }

  Path scratch() {
    return scratch;
  }

  int statusDescriptor() {
    return statusFile.descriptor();
  }

  @Nullable ExitReason exitReason() {
    return exitReason.get();
  }

  /** Completes once the process is gone and its files are removed. */
  CompletableFuture<ExitReason> ended() {
    return ended;
  }

  /** Whether the last command began to run kernels. */
  synchronized boolean hasStarted() {
    return status.hasStarted();
  }

  <T extends Reply> T expect(Class<T> type, Command command, int descriptor, Duration timeout)
      throws InterruptedException {
    Reply reply = call(command, descriptor, Bounds.of(timeout, Limits.MEMORY_BYTES));
    if (!type.isInstance(reply)) {
      killAndWait(ExitReason.FAULT);
      throw new WorkerLost(
          requireNonNull(exitReason.get()),
          false,
          reply instanceof Reply.Failed failed
              ? failed.message()
              : "It gave the wrong kind of reply");
    }
    return type.cast(reply);
  }

  /** Sends a command, and waits for its reply. */
  Reply call(Command command, int descriptor, Bounds bounds) throws InterruptedException {
    return call(command, Command.CODEC.encode(command), descriptor, bounds);
  }

  Reply call(Command command, byte[] encoded, int descriptor, Bounds bounds)
      throws InterruptedException {
    if (Thread.interrupted()) {
      synchronized (this) {
        status.reset();
      }
      throw new InterruptedException();
    }
    var call = new PendingCommand(command, bounds, List.of(new CountDownLatch(1)), _ -> {});
    if (!begin(call)) {
      throw new WorkerLost(requireNonNull(exitReason.get()), false, "It had ended before");
    }
    try {
      channel.sendEncoded(encoded, descriptor);
    } catch (IOException _) {
      kill(ExitReason.KILLED);
    }
    if (command instanceof Command.InContext || command instanceof Command.Run) {
      call.spin(spin);
    }
    return await(call);
  }

  /** Sends a short command, and never blocks. The call is woken when it needs watching. */
  void sendAtOnce(PendingCommand call, byte[] encoded) {
    if (!begin(call)) {
      call.answer(ENDED);
    } else if (!channel.sendAtOnce(encoded)) {
      kill(ExitReason.KILLED);
    }
    setWatchdog(call);
  }

  private synchronized boolean begin(PendingCommand call) {
    status.reset();
    if (current != null) {
      // Its sender ran out of memory, and the reply must not go to this command.
      kill(ExitReason.FAULT);
    }
    if (exitReason.get() != null) {
      return false;
    }
    current = call;
    if (call.bounds.run() != null) {
      call.bounds.run().ask(status);
    }
    if (call.command.hasUsersCode()) {
      sawUsersCode = true;
    }
    return true;
  }

  private boolean answer(Reply reply) {
    PendingCommand call;
    synchronized (this) {
      call = current;
      current = null;
    }
    if (call != null) {
      call.answer(reply);
    }
    return call != null;
  }

  /**
   * Returns the reply, unless the worker is lost or must be replaced. An interrupt tells a run's
   * watch to cancel it; other commands finish first, so that both sides agree on their effect.
   */
  Reply await(PendingCommand call) throws InterruptedException {
    RunWatch run = call.bounds.run();
    Reply reply = null;
    boolean interrupted = false;
    while (reply == null) {
      try {
        reply = watch(call);
      } catch (InterruptedException _) {
        if (run == null) {
          interrupted = true;
        } else {
          run.cancel();
          look(call);
          call.wake();
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    if (reply instanceof Reply.Failed(Reply.Fault fault, String message, _, _, _)
        && (fault == Reply.Fault.BROKEN || fault == Reply.Fault.HOST)) {
      throw fail(
          fault == Reply.Fault.BROKEN ? ExitReason.CRASH : ExitReason.FAULT,
          call,
          withOutput(message.isEmpty() ? new ExitStatus(process, output).describe() : message));
    }
    if (reply instanceof Reply.Paused && !acceptsPause(call)) {
      throw fail(ExitReason.CRASH, call, "It paused out of turn");
    }
    return reply;
  }

  private synchronized boolean acceptsPause(PendingCommand call) {
    RunWatch run = call.bounds.run();
    if (run == null || !run.mayPause() || call.isOverdue()) {
      return false;
    }
    run.paused(status, System.nanoTime() - call.sentNanos);
    return true;
  }

  private Reply watch(PendingCommand call) throws InterruptedException {
    Bounds bounds = call.bounds;
    setWatchdog(call);
    call.sleep();
    while (true) {
      Reply reply = call.poll(Math.min(WATCH_NANOS, bounds.nanosUntilDue()));
      if (reply != null) {
        return reply;
      }
      look(call);
      ProcessReading reading = ProcessReading.of(process.toHandle());
      if (reading.stopped()) {
        return abort(call, ExitReason.KILLED, "It was stopped");
      }
      if (reading.privateBytes() > limits.memory().toBytes() + bounds.extraBytes()
          || reading.threads() > limits.threads()) {
        return abort(
            call,
            ExitReason.LIMIT,
            "it used %d bytes of memory and %d threads, beyond clserve.workers.memory or clserve.workers.threads"
                .formatted(reading.privateBytes(), reading.threads()));
      }
      if (bounds.run() != null && bounds.run().mustKill()) {
        return abort(call, bounds.run().prepareKill(), "Its launch did not end");
      }
      if (call.isOverdue() || isStalled(call)) {
        return abort(
            call,
            ExitReason.TIMEOUT,
            "It did not answer within " + bounds.total().toSeconds() + " s");
      }
    }
  }

  private synchronized boolean isStalled(PendingCommand call) {
    return call.equals(current) && status.runningNanos() > call.bounds.each().toNanos();
  }

  private synchronized void look(PendingCommand call) {
    if (call.equals(current) && call.bounds.run() != null) {
      call.bounds.run().look(status);
    }
  }

  synchronized void askToPause() {
    status.askToPause();
  }

  /**
   * Wakes the current call within the watch interval. One timer serves many short calls, where a
   * timed wait for each would wake the JDK's timer thread twice.
   */
  private void setWatchdog(PendingCommand call) {
    if (call.bounds.nanosUntilDue() <= 2 * WATCH_NANOS) {
      call.wake();
    } else if (watchdogSet.compareAndSet(false, true)) {
      CompletableFuture.delayedExecutor(WATCH_NANOS, TimeUnit.NANOSECONDS, Runnable::run)
          .execute(this::onWatchdog);
    }
  }

  private synchronized void onWatchdog() {
    watchdogSet.set(false);
    if (current != null) {
      current.wake();
    }
  }

  /** Kills the worker and throws, unless the reply has just come. */
  private Reply abort(PendingCommand call, ExitReason cause, String message) {
    if (killIfCurrent(call, cause)) {
      throw fail(cause, call, message);
    }
    return call.join();
  }

  /** Once a command is answered, the worker may be another request's. */
  private synchronized boolean killIfCurrent(PendingCommand call, ExitReason cause) {
    if (call.equals(current)) {
      kill(cause);
    }
    return call.equals(current);
  }

  private WorkerLost fail(ExitReason cause, PendingCommand call, String message) {
    killAndWait(cause);
    return new WorkerLost(
        requireNonNull(exitReason.get()),
        call.command.isBuild() || (call.bounds.run() != null && hasStarted()),
        message);
  }

  /** Once it has seen a user's code, its output may quote that, and so must stay out of the log. */
  private String withOutput(String message) throws InterruptedException {
    String said = sawUsersCode ? "" : output.text();
    return said.isEmpty() ? message : message + ". " + said;
  }

  /** Ends the process and all that it started. The first cause given is the one recorded. */
  synchronized void kill(ExitReason cause) {
    if (exitReason.compareAndSet(null, cause)) {
      Libc.attempt("kill", -process.pid(), SIGKILL);
      socket.shutdown();
    }
  }

  /**
   * Until the process is gone, it or its device could write to memory that is about to be reused.
   */
  private void killAndWait(ExitReason cause) {
    kill(cause);
    process.onExit().completeOnTimeout(process, EXIT_SECONDS, TimeUnit.SECONDS).join();
  }

  private void receive() {
    try {
      boolean wanted = true;
      while (wanted) {
        channel.spinForMessage(Libc::close);
        wanted = answer(channel.receive(Libc::close));
      }
    } catch (IOException _) { // The process has ended, or sent nonsense.
    } catch (RuntimeException | OutOfMemoryError e) {
      kill(ExitReason.FAULT);
      LOG.error("Worker {} is ended, because its reply could not be handled", pid(), e);
    }
    try {
      boolean exited = exitReason.get() == null && process.waitFor(EXIT_SECONDS, TimeUnit.SECONDS);
      kill(exited ? new ExitStatus(process, output).reason() : ExitReason.CRASH);
      answer(ENDED);
      process.waitFor();
      process.getOutputStream().close();
    } catch (InterruptedException | IOException _) {
      // Nothing interrupts this thread, and the pipe is closed either way.
    }
    channel.close();
    WorkFolder.remove(scratch);
    synchronized (this) {
      status = new Status(MemorySegment.ofArray(statusFile.memory().toArray(JAVA_LONG)));
      statusFile.close();
    }
    ended.complete(requireNonNull(exitReason.get()));
  }
}
