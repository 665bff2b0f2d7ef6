package io.clserve.pool;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.clserve.linux.Libc;
import io.clserve.linux.MemoryFile;
import io.clserve.linux.Spin;
import io.clserve.linux.UnixSocket;
import io.clserve.protocol.Command;
import io.clserve.protocol.FrameChannel;
import io.clserve.protocol.Reply;
import io.clserve.protocol.Status;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The server's end of one worker: sends a command, waits for its reply, and watches the process
 * meanwhile.
 */
final class WorkerProcess {
  private static final int MAX_REPLY_BYTES =
      (int) Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 8);
  private static final long WATCH_NANOS = Duration.ofMillis(100).toNanos();

  /**
   * How long a run may take to end between two launches, which saves its worker's other buffers.
   */
  private static final Duration STOP_GRACE = Duration.ofMillis(200);

  private static final int EXIT_SECONDS = 2;
  private static final String DISK_FULL = "No space left on device";
  private static final int SIGKILL = 9;
  private static final int KILLED_STATUS = 128 + SIGKILL;
  private static final Set<Integer> OUTSIDE_STATUSES =
      Set.of(KILLED_STATUS, 128 + 15, 128 + 2, 128 + 1);
  private static final Reply ENDED = new Reply.Failed(Reply.Fault.BROKEN, "", -1);

  /**
   * The bounds on one command.
   *
   * @param total for all of it
   * @param kernels for the time that its kernels run
   * @param extraBytes memory that it needs beyond a worker's usual limit
   */
  record Bounds(Duration total, Duration kernels, long extraBytes, LongConsumer progress) {
    static Bounds of(Duration total, long extraBytes) {
      return new Bounds(total, total, extraBytes, _ -> {});
    }
  }

  private final Process process;
  private final UnixSocket socket;
  private final FrameChannel<Reply, Command> channel;
  final OutputTail output;
  private final Path scratch;
  private final Settings.Workers limits;
  private final MemoryFile statusFile = MemoryFile.allocate(Status.BYTES);
  // Replaced by a copy when the process has gone. Guarded by this.
  private Status status = new Status(statusFile.memory());
  // Guarded by this.
  private @Nullable Call current;

  private final AtomicBoolean alarmSet = new AtomicBoolean();
  private final AtomicReference<@Nullable Death> death = new AtomicReference<>();
  private final CompletableFuture<Death> ended = new CompletableFuture<>();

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
    this.limits = limits;
    Thread.ofPlatform().daemon().name("worker-" + process.pid()).start(this::receive);
  }

  long pid() {
    return process.pid();
  }

  Path scratch() {
    return scratch;
  }

  int statusDescriptor() {
    return statusFile.descriptor();
  }

  @Nullable Death death() {
    return death.get();
  }

  /** Completes once the process is gone and its files are removed. */
  CompletableFuture<Death> ended() {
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
      throw fail(
          Death.FAULT,
          command,
          reply instanceof Reply.Failed failed
              ? failed.message()
              : "It gave the wrong kind of reply");
    }
    return type.cast(reply);
  }

  /** Sends a command, and waits for its reply. */
  Reply call(Command command, int descriptor, Bounds bounds) throws InterruptedException {
    if (Thread.interrupted()) {
      withStatus(Status::reset);
      throw new InterruptedException();
    }
    var call = new Call(command, new CountDownLatch(1), null);
    if (!begin(call)) {
      throw new WorkerLost(requireNonNull(death.get()), false, "It had ended before");
    }
    try {
      channel.send(command, descriptor);
    } catch (IOException _) {
      kill(Death.KILLED);
    }
    return await(call, bounds);
  }

  /** Sends a short command, and never blocks. The call is woken when it needs watching. */
  void sendAtOnce(Call call, byte[] encoded, Duration kernels) {
    if (!begin(call)) {
      call.answer(ENDED);
    } else if (!channel.sendAtOnce(encoded)) {
      kill(Death.KILLED);
    }
    setAlarm(call, kernels);
  }

  private synchronized boolean begin(Call call) {
    status.reset();
    if (death.get() != null) {
      return false;
    }
    current = call;
    return true;
  }

  private boolean answer(Reply reply) {
    Call call;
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
   * Returns the reply, unless the worker is lost or must be replaced. An interrupt cancels a run;
   * other commands finish first, so that both sides agree on their effect.
   */
  Reply await(Call call, Bounds bounds) throws InterruptedException {
    Command command = call.command;
    Reply reply = null;
    boolean interrupted = false;
    while (reply == null) {
      try {
        reply = watch(call, bounds);
      } catch (InterruptedException e) {
        if (command instanceof Command.Run) {
          if (call.keepWorker() && !stop(call)) {
            killAndWait(Death.CANCELLED);
          }
          throw e;
        }
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    if (reply instanceof Reply.Failed(Reply.Fault fault, String message, _) && isFatal(reply)) {
      throw fail(
          fault == Reply.Fault.BROKEN ? Death.CRASH : Death.FAULT,
          command,
          message.isEmpty() ? exit(command) : message);
    }
    return reply;
  }

  private Reply watch(Call call, Bounds bounds) throws InterruptedException {
    Command command = call.command;
    long kernelNanos = bounds.kernels.toNanos();
    var running = new long[1];
    setAlarm(call, bounds.kernels);
    call.sleep();
    while (true) {
      Reply reply = call.poll(Math.min(WATCH_NANOS, kernelNanos - running[0]));
      if (reply != null) {
        return reply;
      }
      if (!call.keepWorker()) {
        return call.join();
      }
      withStatus(
          page -> {
            running[0] = Math.max(0, page.runningNanos());
            bounds.progress.accept(page.stepsDone());
          });
      ProcessReading reading = ProcessReading.of(process.toHandle());
      if (reading.stopped()) {
        throw fail(Death.KILLED, command, "It was stopped");
      }
      if (reading.privateBytes() > limits.memory().toBytes() + bounds.extraBytes
          || reading.threads() > limits.threads()) {
        throw fail(
            Death.LIMIT,
            command,
            "it used %d bytes of memory and %d threads, beyond clserve.workers.memory or clserve.workers.threads"
                .formatted(reading.privateBytes(), reading.threads()));
      }
      if (running[0] >= kernelNanos
          || System.nanoTime() - call.sentNanos > bounds.total.toNanos()) {
        if (command instanceof Command.Run && stop(call)) {
          // PoCL compiles inside a first launch, which is no time on the device.
          return call.join() instanceof Reply.Ran ran && ran.kernelNanos() < kernelNanos
              ? ran
              : new Reply.Failed(Reply.Fault.STOPPED, "", -1);
        }
        throw fail(
            Death.TIMEOUT, command, "It did not answer within " + bounds.total.toSeconds() + " s");
      }
    }
  }

  /**
   * Wakes the current call within the watch interval. One alarm serves many short calls, where a
   * timed wait for each would wake the JDK's timer thread twice.
   */
  private void setAlarm(Call call, Duration kernels) {
    if (kernels.toNanos() <= 2 * WATCH_NANOS) {
      call.wake();
    } else if (alarmSet.compareAndSet(false, true)) {
      CompletableFuture.delayedExecutor(WATCH_NANOS, TimeUnit.NANOSECONDS, Runnable::run)
          .execute(this::ring);
    }
  }

  private synchronized void ring() {
    alarmSet.set(false);
    if (current != null) {
      current.wake();
    }
  }

  /** Asks the command to end early, and says whether it did so with the worker in good order. */
  private boolean stop(Call call) throws InterruptedException {
    withStatus(Status::askToStop);
    try {
      Reply reply = call.poll(STOP_GRACE.toNanos());
      return reply != null && !isFatal(reply);
    } catch (InterruptedException e) {
      killAndWait(Death.CANCELLED);
      throw e;
    }
  }

  private static boolean isFatal(Reply reply) {
    return reply instanceof Reply.Failed failed
        && (failed.fault() == Reply.Fault.BROKEN || failed.fault() == Reply.Fault.HOST);
  }

  private WorkerLost fail(Death cause, Command command, String message) {
    killAndWait(cause);
    return new WorkerLost(
        requireNonNull(death.get()),
        command instanceof Command.Compile || (command instanceof Command.Run && hasStarted()),
        message);
  }

  private String exit(Command command) throws InterruptedException {
    if (diedOfFullDisk()) {
      return DISK_FULL;
    }
    int code = process.isAlive() ? KILLED_STATUS : process.exitValue();
    String how =
        code > 128
            ? "the process died of signal " + (code - 128)
            : "the process exited with status " + code;
    // Once it has seen a user's code, its output may quote that, and so must stay out of the log.
    return command instanceof Command.Open || command instanceof Command.Describe
        ? how + ". " + output.text()
        : how;
  }

  /** Ends the process and all that it started. The first cause given is the one recorded. */
  synchronized void kill(Death cause) {
    if (death.compareAndSet(null, cause)) {
      Libc.attempt("kill", -process.pid(), SIGKILL);
      socket.shutdown();
    }
  }

  /**
   * Until the process is gone, it or its device could write to memory that is about to be reused.
   */
  private void killAndWait(Death cause) {
    kill(cause);
    process.onExit().completeOnTimeout(process, EXIT_SECONDS, TimeUnit.SECONDS).join();
  }

  private synchronized void withStatus(Consumer<Status> use) {
    use.accept(status);
  }

  private Death causeOfExit() throws InterruptedException {
    return OUTSIDE_STATUSES.contains(process.exitValue())
        ? Death.KILLED
        : diedOfFullDisk() ? Death.FAULT : Death.CRASH;
  }

  /** LLVM ends the process when it cannot write a file. */
  private boolean diedOfFullDisk() throws InterruptedException {
    return !process.isAlive() && process.exitValue() == 1 && output.text().contains(DISK_FULL);
  }

  private void receive() {
    try {
      boolean wanted = true;
      while (wanted) {
        channel.spinForMessage();
        wanted = answer(channel.receive(Libc::close));
      }
    } catch (IOException | OutOfMemoryError _) {
      // The process has ended, or sent nonsense.
    }
    try {
      boolean exited = death.get() == null && process.waitFor(EXIT_SECONDS, TimeUnit.SECONDS);
      kill(exited ? causeOfExit() : Death.CRASH);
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
    ended.complete(requireNonNull(death.get()));
  }
}
