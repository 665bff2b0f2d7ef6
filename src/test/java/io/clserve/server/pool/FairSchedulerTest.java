package io.clserve.server.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.shared.model.Tenant;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Turns on a GPU, by a clock that the test moves. */
class FairSchedulerTest {
  private static final Lease.Request RUN =
      new Lease.Request(null, Role.RUN, Lease.Access.SHARED, null);

  private final FairScheduler scheduler = new FairScheduler(1, 4, Duration.ofMillis(5));
  private long now = System.nanoTime();

  private void pass(long millis) {
    now += Duration.ofMillis(millis).toNanos();
  }

  private TenantQueue join(String tenant) {
    return scheduler.join(new Tenant(tenant), now);
  }

  private Lease waiting() {
    return new Lease(null, RUN, now);
  }

  private Lease start(TenantQueue tenant) {
    Lease lease = waiting();
    lease.grantedNanos = now;
    scheduler.started(tenant, lease, now);
    return lease;
  }

  private void finish(TenantQueue tenant, Lease lease, long millis) {
    lease.deviceNanos = Duration.ofMillis(millis).toNanos();
    scheduler.finished(tenant, lease, now);
  }

  private void run(String name, long millis) {
    TenantQueue tenant = join(name);
    Lease lease = start(tenant);
    pass(millis);
    finish(tenant, lease, millis);
  }

  private void runPack(TenantQueue tenant, long millis) {
    Lease lease = start(tenant);
    lease.pack = new Pack(List.of(lease));
    pass(millis);
    finish(tenant, lease, millis);
  }

  @Test
  void aTenantKeepsItsTurnBrieflyAfterAPackUntilItsSliceIsOver() {
    TenantQueue packing = join("packing");
    TenantQueue rival = join("rival");
    rival.queue(Role.RUN).add(waiting());

    runPack(packing, 1);
    assertThat(scheduler.mayStart(rival, RUN, now)).isFalse();
    assertThat(scheduler.isKeptIdle(now)).isTrue();
    assertThat(scheduler.mayStart(packing, RUN, now)).isTrue();
    assertThat(scheduler.mayStart(rival, RUN, now + FairScheduler.PACK_GAP_NANOS)).isTrue();

    runPack(packing, 5);
    assertThat(scheduler.mayStart(rival, RUN, now)).isTrue();
  }

  @Test
  void aTenantOwesNothingForTimeThatNobodyElseWanted() {
    run("busy", 20_000);
    pass(500);
    start(join("new"));
    pass(10);

    assertThat(scheduler.mayStart(join("busy"), RUN, now)).isTrue();
  }

  @Test
  void aLongKernelIsChargedOnlyItsPartOfASharedDevice() {
    TenantQueue slow = join("slow");
    Lease lease = start(slow);
    pass(10);
    run("quick", 40);
    finish(slow, lease, 50);

    assertThat(Duration.ofNanos(slow.usedNanos)).hasMillis(10 + 40 / 2);
  }

  @Test
  void aTenantThatIsAheadWaitsThroughARivalsPauseButNoLonger() {
    run("ahead", 1);
    run("behind", 2);
    join("behind").queue(Role.RUN).add(waiting());
    run("ahead", 100);
    join("behind").queue(Role.RUN).clear();
    run("behind", 2);

    pass(1);
    assertThat(scheduler.mayStart(join("ahead"), RUN, now)).isFalse();
    pass(2);
    assertThat(scheduler.mayStart(join("ahead"), RUN, now)).isTrue();
  }
}
