package io.clserve.server.programs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clserve.server.pool.Deadline;
import io.clserve.shared.model.Problem;
import io.clserve.testing.Server;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** The build's task stands in for the queue and the compiler, and moves on when the test says. */
class SharedBuildTest {
  private static final Build BUILD = new Build(null, "log", List.of(), List.of(), true);

  private final List<SharedBuild> forgotten = new CopyOnWriteArrayList<>();
  private final SharedBuild shared = new SharedBuild(forgotten::add);
  private final CountDownLatch queued = new CountDownLatch(1);
  private final CountDownLatch workerIsFree = new CountDownLatch(1);
  private final CountDownLatch compiling = new CountDownLatch(1);
  private final CountDownLatch compiled = new CountDownLatch(1);

  private Builds.Found await(Deadline deadline) throws InterruptedException {
    return shared.await(
        deadline,
        () -> deadline.missed("No worker came free"),
        onStart -> {
          queued.countDown();
          workerIsFree.await();
          onStart.run();
          compiling.countDown();
          compiled.await();
          return new Builds.Found(BUILD, Builds.Origin.MISS);
        });
  }

  private FutureTask<Builds.Found> awaitInBackground(Deadline deadline) {
    var waiter = new FutureTask<>(() -> await(deadline));
    Thread.startVirtualThread(waiter);
    return waiter;
  }

  @Test
  void aRequestThatJoinsAJobsBuildKeepsItsOwnDeadline() throws Exception {
    var job = awaitInBackground(Deadline.none());
    queued.await();

    assertThatThrownBy(() -> await(new Deadline(Duration.ofMillis(20))))
        .hasMessageContaining("within 20 ms");

    workerIsFree.countDown();
    compiled.countDown();
    assertThat(job.get()).isEqualTo(new Builds.Found(BUILD, Builds.Origin.MISS));
    assertThat(forgotten).isEmpty();
  }

  @Test
  void compilingIsNotWaitingAndOutlastsTheFirstAsker() throws Exception {
    workerIsFree.countDown();
    var first = awaitInBackground(Deadline.none());
    compiling.await();
    first.cancel(true);

    var second = awaitInBackground(new Deadline(Duration.ZERO));
    compiled.countDown();

    assertThat(second.get()).isEqualTo(new Builds.Found(BUILD, Builds.Origin.HIT));
  }

  @Test
  void aBuildThatNobodyWaitsForLeavesTheQueue() throws Exception {
    assertThatThrownBy(() -> await(new Deadline(Duration.ofMillis(20))))
        .isInstanceOf(Problem.class);

    assertThat(shared).succeedsWithin(Server.PATIENCE).isNull();
    assertThat(forgotten).contains(shared);
    assertThat(await(Deadline.none())).isNull();
  }
}
