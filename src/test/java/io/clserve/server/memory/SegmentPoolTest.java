package io.clserve.server.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Tenant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SegmentPoolTest {
  private static final long MB = 1 << 20;
  private static final Tenant ALICE = new Tenant("alice");
  private static final Tenant BOB = new Tenant("bob");

  private final SegmentPool memory =
      new SegmentPool(new Budget(4 * MB, 2 * MB, Duration.ZERO, "staging-memory"));

  private Optional<Segment> tryTake(Tenant tenant, long bytes) {
    return memory.tryTake(tenant, bytes);
  }

  @Test
  void aSegmentIsReusedByItsTenantAlone() {
    Segment first = tryTake(ALICE, MB).orElseThrow();
    first.close();

    assertThat(tryTake(BOB, MB)).get().isNotSameAs(first);
    assertThat(tryTake(ALICE, MB)).containsSame(first);
  }

  @Test
  void aSegmentThatAKilledWorkerStillMapsIsNotReused() {
    Segment first = tryTake(ALICE, MB).orElseThrow();
    first.attachedTo(
        new Segment.User() {
          @Override
          public boolean isKilled() {
            return true;
          }

          @Override
          public boolean isAlive() {
            return true;
          }

          @Override
          public void detach(long segment) {}
        });
    first.close();

    assertThat(memory.budget().heldBytes()).isZero();
    assertThat(tryTake(ALICE, MB)).get().isNotSameAs(first);
  }

  @Test
  void aWorkspaceKeepsItsRoomBetweenSegmentsAndCountsThemTogether() throws InterruptedException {
    try (Workspace workspace = memory.reserve(ALICE, MB, MB);
        Segment _ = workspace.take(MB)) {
      workspace.take(MB).close();

      assertThat(tryTake(ALICE, 1)).isEmpty();
      assertThatThrownBy(() -> workspace.take(MB + 1)).extracting("code").isEqualTo(Code.TOO_LARGE);
    }
    assertThat(memory.budget().heldBytes()).isZero();
  }

  @Test
  void whatCanNeverFitIsRefusedAtOnce() {
    assertThatThrownBy(() -> tryTake(ALICE, 2 * MB + 1))
        .hasMessageContaining("staging-memory")
        .extracting("code")
        .isEqualTo(Code.TOO_LARGE);
  }

  @Test
  void noSequenceOfLoansLeaksOrExceedsTheBudget() {
    var random = new Random(1);
    var held = new ArrayList<Segment>();
    for (int step = 0; step < 1000; step++) {
      if (random.nextBoolean() && !held.isEmpty()) {
        held.remove(random.nextInt(held.size())).close();
      } else {
        tryTake(new Tenant("t" + random.nextInt(3)), random.nextLong(MB)).ifPresent(held::add);
      }
      assertThat(held).doesNotHaveDuplicates();
      assertThat(memory.budget().heldBytes())
          .isEqualTo(held.stream().mapToLong(segment -> segment.memory().byteSize()).sum())
          .isLessThanOrEqualTo(4 * MB);
    }
    held.forEach(Segment::close);
    assertThat(memory.budget().heldBytes()).isZero();
  }
}
