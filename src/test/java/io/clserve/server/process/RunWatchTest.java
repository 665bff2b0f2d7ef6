package io.clserve.server.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Operation;
import io.clserve.shared.protocol.Reply;
import io.clserve.shared.protocol.Status;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * When a run with a time-out of 1 s is asked to end, and killed, by a clock that the test moves.
 */
class RunWatchTest {
  private static final EarlyEnd.Residents RESIDENTS =
      new EarlyEnd.Residents() {
        @Override
        public void endedEarly(Reply.Ran ran) {}

        @Override
        public void paused(long steps) {}

        @Override
        public void resuming() {}

        @Override
        public void beforeKill(Worker worker, Worker.Saver rescue) {}
      };

  private final Status status =
      new Status(MemorySegment.ofArray(new long[Status.BYTES / Long.BYTES]));

  private static RunWatch watch(long rounds, EarlyEnd earlyEnd) {
    var run = new Command.Run(List.of(), List.of(new Operation.Swap(0, 1)), rounds, null, true);
    return new RunWatch(
        new Submission(List.of(), List.of(), run, Duration.ofSeconds(1), _ -> {}, earlyEnd), null);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # at home | onTimeout | rounds | ms a launch | ms to the abort | ms to the kill
          false     | fail      | 9      | 99999       | 1000            | 1200
          true      | fail      | 1      | 99999       | -1              | 1200
          true      | fail      | 9      | 99999       | -1              | 3000
          true      | fail      | 9      | 100         | 4000            | 7000
          false     | stop      | 1      | 99999       | -1              | 3000
          false     | stop      | 9      | 100         | 4000            | 7000
          """)
  void aRunThatIgnoresEveryRequestIsKilledAfterItsGrace(
      boolean atHome,
      String onTimeout,
      long rounds,
      long launchMillis,
      long abortMillis,
      long killMillis) {
    RunWatch watch =
        watch(
            rounds, new EarlyEnd(() -> false, onTimeout.equals("stop"), atHome ? RESIDENTS : null));

    long millis = 0;
    long abortedAt = -1;
    while (!watch.mustKill() && millis < 60_000) {
      millis += 50;
      watch.note(Duration.ofMillis(millis).toNanos(), millis / launchMillis);
      watch.ask(status);
      assertThat(status.isAskedToStop()).isEqualTo(millis >= 1000);
      if (abortedAt < 0 && status.isAskedToAbort()) {
        abortedAt = millis;
      }
    }

    assertThat(List.of(abortedAt, millis)).containsExactly(abortMillis, killMillis);
  }

  @Test
  void theTimeThatResumingTakesCountsTowardTheTimeOut() {
    RunWatch watch = watch(9, new EarlyEnd(() -> false, false, RESIDENTS));

    for (int pause = 0; pause <= 10; pause++) {
      assertThat(status.isAskedToStop()).isFalse();
      watch.paused(status, Duration.ofMillis(100).toNanos());
    }

    assertThat(status.isAskedToStop()).isTrue();
  }
}
