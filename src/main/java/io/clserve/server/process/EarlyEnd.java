package io.clserve.server.process;

import io.clserve.shared.protocol.Reply;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a run's owner wants, should the run end before its last step.
 *
 * @param isAskedToStop whether it is to succeed after its present outermost round
 * @param stopsOnTimeout whether it is to do so when its time is over
 * @param residents null unless it runs in a worker with resident buffers
 */
public record EarlyEnd(
    BooleanSupplier isAskedToStop, boolean stopsOnTimeout, @Nullable Residents residents) {
  /** What a time-out or a cancel puts at risk. */
  public interface Residents {
    /** Hears how far a run got that was cancelled or out of time, and ended without a kill. */
    void endedEarly(Reply.Ran ran);

    /** Hears that the run has paused after so many steps, and writes nothing for now. */
    void paused(long steps);

    /** Hears that it is about to go on. */
    void resuming();

    /** Is the last chance to save buffers from the worker. */
    void beforeKill(Worker worker, Worker.Saver rescue) throws InterruptedException;
  }
}
