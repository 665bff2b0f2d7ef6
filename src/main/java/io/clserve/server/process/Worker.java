package io.clserve.server.process;

import io.clserve.server.memory.Segment;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.ContextCommand;
import io.clserve.shared.protocol.Reply;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A worker. Only the holder of its lease may send it commands. */
public interface Worker {
  /** Something done with a worker. */
  interface Action {
    void with(Worker worker) throws InterruptedException;
  }

  /** A way to copy a resident buffer into a memory file. It says whether it did. */
  interface Saver {
    boolean save(long handle, int descriptor, long bytes) throws InterruptedException;
  }

  /** Why it ended, or null while it lives. */
  @Nullable ExitReason exitReason();

  /** Passes on what the process writes to its standard error from now on, piece by piece. */
  void listen(Consumer<String> listener);

  /** Ends the process, and waits until the listener has had all that it wrote. */
  void retire() throws InterruptedException;

  /**
   * Counts resident buffers toward the memory that the process may use, which on a CPU they are.
   */
  void addResidentBytes(long bytes);

  /** Has a command sent when the worker is next free. Anyone may call this. */
  void later(Command command);

  boolean hasDeferred();

  void sendDeferred() throws InterruptedException;

  /** Maps a segment in the worker, unless it is already. */
  void attach(Segment segment) throws InterruptedException;

  /** Loads the programs that it lacks, and unloads the least recently used beyond its limit. */
  void load(Collection<Command.Load> programs) throws InterruptedException;

  /** Sends a command that can fail only with the worker. */
  void perform(Command command, int descriptor, long bytes) throws InterruptedException;

  /** Creates a resident buffer, and says whether the device had room. */
  boolean allocate(long handle, long bytes) throws InterruptedException;

  /** Sends a {@link Command.Compile} or a {@link Command.Link}. */
  Reply compile(Command compile, Duration timeout) throws InterruptedException;

  /**
   * Sends a remote context's command. No interrupt ends it, but a kill does.
   *
   * @param each how long one of the device's commands may run
   * @param total how long all of them may
   * @param memoryBytes what the context's buffers and images may take
   */
  Reply inContext(ContextCommand command, Duration each, Duration total, long memoryBytes)
      throws InterruptedException;

  /**
   * Sends what the worker lacks for a run, and then the run.
   *
   * @param letOthersIn is called at each pause, and returns when the caller has the worker again
   */
  Reply run(Submission submission, Runnable letOthersIn) throws InterruptedException;

  /** Asks the present run, if there is one, to pause before its next step. Anyone may call this. */
  void askToPause();

  /** Whether a run could be sent without waiting, and with nothing before it. */
  boolean isReadyFor(Submission submission);

  /**
   * Sends a run for which it {@link #isReadyFor}.
   *
   * @param woken opens when the caller should {@link #await} it
   * @param onReply may give the worker to another request, if the run succeeded
   */
  PendingCommand send(Submission submission, CountDownLatch woken, Consumer<Reply> onReply);

  /** The same for several runs, as a {@link Command.Pack}. After the time-out it is killed. */
  PendingCommand sendPack(
      List<Submission> submissions,
      Duration timeout,
      List<CountDownLatch> woken,
      Consumer<Reply> onReply);

  Reply await(PendingCommand sent) throws InterruptedException;

  /** Whether the last run got as far as its kernels, however it ended. */
  boolean hasStarted();

  boolean hasCompiled();

  long pid();

  void kill(ExitReason cause);

  /** Completes once the process is gone and its files are removed. */
  CompletableFuture<ExitReason> ended();

  /** The size of the files that its driver has written. */
  long scratchBytes();
}
