package io.clserve.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.model.Tenant;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Turns on a GPU, by a clock that the test moves. */
class TurnsTest {
  private final Turns turns = new Turns(1, 4, Duration.ofMillis(5));
  private long now = System.nanoTime();

  private void pass(long millis) {
    now += Duration.ofMillis(millis).toNanos();
  }

  private Share join(String tenant) {
    return turns.join(new Tenant(tenant), now);
  }

  private Seat start(Share share) {
    var seat = new Seat(new Worker(null));
    seat.setBusy(true, now);
    turns.started(share, seat, now);
    return seat;
  }

  private void run(String tenant, long millis) {
    Share share = join(tenant);
    Seat seat = start(share);
    pass(millis);
    turns.finished(share, seat, Duration.ofMillis(millis).toNanos(), now);
  }

  @Test
  void aTenantOwesNothingForTimeThatNobodyElseWanted() {
    run("busy", 20_000);
    pass(500);
    start(join("new"));
    pass(10);

    assertThat(turns.mayStart(join("busy"), now)).isTrue();
  }

  @Test
  void aLongKernelIsChargedOnlyItsPartOfASharedDevice() {
    Share slow = join("slow");
    Seat seat = start(slow);
    pass(10);
    run("quick", 40);
    turns.finished(slow, seat, Duration.ofMillis(50).toNanos(), now);

    assertThat(Duration.ofNanos(slow.usedNanos)).hasMillis(10 + 40 / 2);
  }

  @Test
  void aTenantThatIsAheadWaitsThroughARivalsPauseButNoLonger() {
    run("ahead", 1);
    run("behind", 2);
    join("behind").queue(Role.RUN).add(new Ticket(null, Role.RUN, null));
    run("ahead", 100);
    join("behind").queue(Role.RUN).clear();
    run("behind", 2);

    pass(1);
    assertThat(turns.mayStart(join("ahead"), now)).isFalse();
    pass(2);
    assertThat(turns.mayStart(join("ahead"), now)).isTrue();
  }
}
