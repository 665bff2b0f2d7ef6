package io.clserve.server.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Tenant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class BudgetTest {
  private static final Tenant ALICE = new Tenant("alice");
  private static final Tenant BOB = new Tenant("bob");
  private static final Tenant CAROL = new Tenant("carol");

  private final Budget budget = new Budget(100, 60, Duration.ofMinutes(1), "staging-memory");

  private FutureTask<Budget.Reservation> waitFor(Tenant tenant, long bytes) {
    var task = new FutureTask<>(() -> budget.reserve(tenant, bytes));
    Thread thread = Thread.ofPlatform().daemon().start(task);
    await()
        .pollInterval(Duration.ofMillis(1))
        .until(() -> thread.getState() == Thread.State.TIMED_WAITING);
    return task;
  }

  @Test
  void smallRequestsDoNotOvertakeALargeOne() throws Exception {
    Budget.Reservation held = budget.reserve(ALICE, 50);
    var large = waitFor(BOB, 60);
    var small = waitFor(CAROL, 1);
    assertThat(budget.heldBytes()).isEqualTo(50);

    held.close();
    assertThat(large.get().bytes() + small.get().bytes())
        .isEqualTo(61)
        .isEqualTo(budget.heldBytes());
  }

  @Test
  void aTenantAtItsShareHoldsUpOnlyItself() throws Exception {
    Budget.Reservation held = budget.reserve(ALICE, 50);
    var large = waitFor(ALICE, 20);
    var small = waitFor(ALICE, 1);

    assertThat(budget.reserve(BOB, 10).bytes()).isEqualTo(10);
    held.close();
    assertThat(large.get().bytes() + small.get().bytes()).isEqualTo(21);
  }

  @Test
  void oneThatGivesUpLetsTheNextOn() throws Exception {
    budget.reserve(ALICE, 50);
    var large = waitFor(BOB, 60);
    var small = waitFor(CAROL, 1);

    large.cancel(true);
    assertThat(small.get().bytes()).isEqualTo(1);
    assertThat(budget.heldBytes()).isEqualTo(51);
  }

  @Test
  void aWaitEndsWithTheSettingsName() throws Exception {
    var brief = new Budget(100, 100, Duration.ofMillis(1), "text-memory");
    brief.reserve(ALICE, 100);

    assertThatThrownBy(() -> brief.reserve(BOB, 1))
        .hasMessageContaining("text-memory")
        .extracting("code")
        .isEqualTo(Code.OVERLOADED);
  }

  @Test
  void tasksOnManyThreadsNeitherExceedNorLeak() throws Exception {
    var tasks = new ArrayList<FutureTask<Long>>();
    for (int seed = 0; seed < 8; seed++) {
      var random = new Random(seed);
      tasks.add(
          new FutureTask<>(
              () -> {
                long most = 0;
                for (int round = 0; round < 500; round++) {
                  try (var held =
                      budget.reserve(random.nextBoolean() ? ALICE : BOB, random.nextInt(61))) {
                    held.tryGrowTo(random.nextInt(70));
                    most = Math.max(most, budget.heldBytes());
                  }
                }
                return most;
              }));
      Thread.startVirtualThread(tasks.getLast());
    }

    for (var task : tasks) {
      assertThat(task.get()).isBetween(60L, 100L);
    }
    assertThat(budget.heldBytes()).isZero();
  }
}
