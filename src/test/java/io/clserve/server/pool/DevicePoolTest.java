package io.clserve.server.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clserve.server.process.EarlyEnd;
import io.clserve.server.process.ExitReason;
import io.clserve.server.process.Submission;
import io.clserve.server.process.Worker;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.protocol.Command;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The pool's rules, one by one, with fake workers and a fake clock. */
class DevicePoolTest {
  private final FakePool fake = new FakePool();

  private Lease granted(String tenant, Role role) {
    Lease lease = fake.request(tenant, role, 60_000);
    fake.pass(500);
    assertThat(FakePool.workerOf(lease)).isNotNull();
    return lease;
  }

  @Test
  void aTenantGetsItsLastWorkerAgain() {
    Lease first = granted("a", Role.RUN);
    Worker worker = FakePool.workerOf(first);
    first.close();

    assertThat(FakePool.workerOf(granted("b", Role.RUN))).isNotSameAs(worker);
    assertThat(FakePool.workerOf(granted("a", Role.RUN))).isSameAs(worker);
  }

  @Test
  void noWorkerStartsBetweenATenantsFirstBuildAndItsNextCalls() {
    granted("a", Role.BUILD).close();
    int started = fake.workers.size();

    granted("a", Role.RUN);

    assertThat(fake.workers).hasSize(started).hasSize(3);
  }

  @Test
  void aRequestWaitsUntilItsDeadlineAndNoLonger() {
    granted("a", Role.HOME);
    Lease second = fake.request("a", Role.HOME, 1000);

    fake.pass(990);
    assertThat(FakePool.isWaiting(second)).isTrue();
    fake.pass(20);
    assertThatThrownBy(() -> second.await(Spin.NONE))
        .hasMessageContaining("within 1000 ms (clserve.limits.queue-wait)");
  }

  @Test
  void aRunAtHomeIsAskedToPauseOnlyForOneWhoWaits() {
    var home = (FakeWorker) granted("a", Role.HOME).worker();
    granted("a", Role.RUN);
    granted("b", Role.HOME);
    assertThat(home.pauseRequests).isZero();

    fake.request("a", Role.HOME, 60_000);

    assertThat(home.pauseRequests).isPositive();
  }

  @Test
  void pausedRunsWaitBehindAllOthersAndHaveNoDeadline() {
    Lease first = granted("a", Role.HOME);
    Lease second = fake.request("a", Role.HOME, 60_000);
    fake.pool.requeue(first);
    fake.pass(500);
    Lease read = fake.request("a", Role.HOME, 60_000);

    fake.pool.requeue(second);
    fake.pass(61_000);
    assertThat(FakePool.workerOf(read)).isNotNull();
    read.close();
    fake.pass(500);

    assertThat(FakePool.workerOf(first)).isNotNull();
    assertThat(FakePool.isWaiting(second)).isTrue();
  }

  @Test
  void aRivalDoesNotCostAPausedRunItsPlace() {
    Lease paused = granted("a", Role.HOME);
    granted("a", Role.RUN);
    granted("b", Role.RUN);

    fake.pool.requeue(paused);
    fake.pass(10_000);

    assertThat(FakePool.workerOf(paused)).isNotNull();
  }

  @Test
  void aPauseDoesNotWaitForARivalToCatchUp() {
    Lease paused = granted("a", Role.HOME);
    Lease quick = granted("b", Role.RUN);
    quick.deviceNanos = 1;
    fake.request("b", Role.RUN, 60_000);
    quick.close();
    Lease read = fake.request("a", Role.HOME, Lease.Access.TRANSFER);

    fake.pool.requeue(paused);

    assertThat(FakePool.workerOf(read)).isNotNull();
    read.close();
    assertThat(FakePool.workerOf(paused)).isNotNull();
  }

  @Test
  void aPauseGivesItsTenantNoFurtherPlaceOnTheDevice() {
    Lease paused = granted("a", Role.HOME);
    granted("a", Role.RUN);
    granted("a", Role.RUN);
    Lease fourth = fake.request("a", Role.RUN, 60_000);
    fake.pass(500);

    fake.pool.requeue(paused);
    fake.pass(500);

    assertThat(FakePool.workerOf(paused)).isNotNull();
    assertThat(FakePool.isWaiting(fourth)).isTrue();
  }

  @Test
  void runsThatPauseForEachOtherDoNotStarveATimedRun() {
    Lease first = granted("a", Role.HOME);
    Lease second = fake.request("a", Role.HOME, 60_000);
    fake.pass(20);
    Lease timed = fake.request("a", Role.RUN, Lease.Access.EXCLUSIVE);

    for (Lease running : List.of(first, second)) {
      fake.pass(20);
      fake.pool.requeue(running);
    }

    assertThat(FakePool.workerOf(timed)).isNotNull();
    assertThat(FakePool.isWaiting(first)).isTrue();
  }

  @Test
  void aTransferDoesNotWaitForItsTenantsLongExecutions() {
    for (int run = 0; run < FakePool.MAX_WORKERS / 2; run++) {
      granted("a", Role.RUN);
    }
    Lease execution = fake.request("a", Role.HOME, 60_000);
    Lease read = fake.request("a", Role.HOME, Lease.Access.TRANSFER);

    fake.pass(500);

    assertThat(FakePool.workerOf(read)).isNotNull();
    read.close();
    assertThat(FakePool.isWaiting(execution)).isTrue();
  }

  @Test
  void aRequestsWaitsShareOneDeadline() {
    Lease holder = granted("a", Role.HOME);
    var request =
        new Lease.Request(FakePool.caller("a", 1000), Role.HOME, Lease.Access.SHARED, null);
    Lease first = fake.request(request);
    fake.pass(700);
    holder.close();
    fake.pass(5000); // Work does not count.
    Lease second = fake.request(request);

    fake.pass(290);
    assertThat(FakePool.workerOf(first)).isNotNull();
    assertThat(second.state()).isEqualTo(Lease.State.WAITING);
    fake.pass(20);
    assertThat(second.state()).isEqualTo(Lease.State.REFUSED);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 8})
  void threadsThatFailToStartDoNotStopTheDevice(int failures) {
    fake.threadsToRefuse = failures;
    for (int second = 0; second < 30; second++) {
      fake.pool.maintain();
      fake.pass(1000);
    }

    assertThat(fake.threadsToRefuse).isZero();
    assertThat(fake.pool.state().starting()).isZero();
    granted("a", Role.RUN);
  }

  @Test
  void aTestKernelWhoseThreadFailsToStartIsRunLater() {
    fake.pool.maintain();
    fake.threadsToRefuse = 2;
    fake.pass(500);
    assertThat(fake.pool.state().downReason()).isEqualTo(PoolState.UNTESTED);

    fake.pool.maintain();
    fake.pass(500);
    assertThat(fake.pool.state().downReason()).isNull();
  }

  @Test
  void aLeaseIsGrantedEvenIfTheHeapRunsOutWhileItsRunIsSent() throws InterruptedException {
    Lease first = granted("a", Role.RUN);
    var worker = (FakeWorker) first.worker();
    first.close();
    worker.failsToSend = true;
    var run = new Command.Run(List.of(), List.of(), 1, null, true);

    Lease lease =
        fake.request(
            new Lease.Request(
                FakePool.caller("a", 1000),
                Role.RUN,
                Lease.Access.SHARED,
                new Submission(
                    List.of(),
                    List.of(),
                    run,
                    Duration.ofSeconds(1),
                    _ -> {},
                    new EarlyEnd(() -> false, false, null))));
    lease.await(Spin.NONE);

    assertThat(FakePool.workerOf(lease)).isSameAs(worker);
    assertThat(worker.exitReason()).isEqualTo(ExitReason.FAULT);
    lease.close();
    assertThat(FakePool.workerOf(granted("a", Role.RUN))).isNotSameAs(worker);
  }

  @Test
  void aFullQueueStillTakesAnotherTenant() {
    granted("a", Role.HOME);
    for (int i = 0; i < 12; i++) {
      fake.request("a", Role.HOME, 60_000);
    }

    assertThatThrownBy(() -> fake.request("a", Role.HOME, 60_000))
        .hasMessageContaining("queue-depth");
    granted("b", Role.RUN);
  }

  @Test
  void aDeviceWhoseWorkersCannotStartRefusesAndThenRecovers() {
    fake.workersStart = false;
    Lease lease = fake.request("a", Role.RUN, 60_000);
    fake.pass(500);
    assertThatThrownBy(() -> lease.await(Spin.NONE))
        .hasMessageContaining("gpu0 is unavailable: a worker could not start: no context");

    fake.workersStart = true;
    fake.pass(6000);
    fake.pool.maintain();
    fake.pass(500);
    granted("a", Role.RUN);
    assertThat(fake.pool.state().downReason()).isNull();
  }
}
