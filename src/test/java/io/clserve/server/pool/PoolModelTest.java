package io.clserve.server.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.server.process.ExitReason;
import io.clserve.server.process.Worker;
import io.clserve.shared.model.Problem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded sequences of requests, releases and crashes, against what must always hold. */
class PoolModelTest {
  private static final List<String> TENANTS = List.of("a", "b", "c", "d");

  private final FakePool fake = new FakePool();
  private final List<Lease> open = new ArrayList<>();
  private final Map<Worker, String> owners = new HashMap<>();

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
  void noLeaseIsLostOrGrantedTwice(long seed) {
    var random = new Random(seed);
    for (int step = 0; step < 2000; step++) {
      switch (random.nextInt(12)) {
        case 0, 1, 2, 3 -> request(random);
        case 4, 5, 6 -> {
          if (!open.isEmpty()) {
            open.remove(random.nextInt(open.size())).close();
          }
        }
        case 7 -> {
          if (!fake.workers.isEmpty()) {
            fake.workers
                .get(Math.max(0, fake.workers.size() - 1 - random.nextInt(8)))
                .kill(ExitReason.CRASH);
          }
        }
        case 8 -> fake.pool.maintain();
        default -> fake.pass(random.nextInt(40));
      }
      assertInvariants();
    }
    assertThat(owners).hasSizeGreaterThan(FakePool.MAX_WORKERS);

    for (int round = 0; round < 1000 && !open.isEmpty(); round++) {
      open.stream()
          .filter(lease -> !FakePool.isWaiting(lease))
          .toList()
          .forEach(
              lease -> {
                open.remove(lease);
                lease.close();
              });
      fake.pass(50);
      assertInvariants();
    }
    assertThat(open).isEmpty();
    assertThat(fake.pool.load()).isZero();
  }

  private void request(Random random) {
    try {
      open.add(
          fake.request(
              TENANTS.get(random.nextInt(TENANTS.size())),
              List.of(Role.RUN, Role.HOME, Role.BUILD).get(random.nextInt(3)),
              random.nextBoolean() ? 100 : 3_600_000));
    } catch (Problem full) {
      assertThat(full.detail()).contains("queue-depth");
    }
  }

  private void assertInvariants() {
    var held = new ArrayList<Worker>();
    for (Lease lease : open) {
      Worker worker = FakePool.workerOf(lease);
      if (worker != null) {
        held.add(worker);
        String owner = lease.request.caller().tenant() + " " + lease.request.role();
        assertThat(owners.computeIfAbsent(worker, _ -> owner)).isEqualTo(owner);
      }
    }
    assertThat(held).doesNotHaveDuplicates();
    PoolState state = fake.pool.state();
    assertThat(state.waiting()).isEqualTo(open.stream().filter(FakePool::isWaiting).count());
    assertThat(state.workers().size() + state.starting()).isLessThanOrEqualTo(FakePool.MAX_WORKERS);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void tenantsGetEqualTimeHoweverManyAndLongTheirCallsAre(long seed) {
    var random = new Random(seed);
    var usedMillis = new HashMap<String, Double>();
    var leftMillis = new HashMap<Lease, Double>();
    Map<String, Integer> callMillis = Map.of("a", 2, "b", 4, "c", 12);
    List.of("a", "a", "a", "a", "a", "a", "b", "b", "c", "c")
        .forEach(tenant -> open.add(fake.request(tenant, Role.RUN, 3_600_000)));
    for (int millis = 0; millis < 20_000; millis++) {
      List<Lease> running = open.stream().filter(lease -> !FakePool.isWaiting(lease)).toList();
      fake.pass(1);
      for (Lease lease : running) {
        String tenant = lease.request.caller().tenant().name();
        double part = 1.0 / running.size();
        usedMillis.merge(tenant, part, Double::sum);
        leftMillis.computeIfAbsent(lease, _ -> 1.0 + random.nextInt(callMillis.get(tenant)));
        if (leftMillis.merge(lease, -part, Double::sum) <= 0) {
          open.remove(lease);
          lease.close();
          open.add(fake.request(tenant, Role.RUN, 3_600_000));
        }
      }
    }

    assertThat(usedMillis.values())
        .hasSize(3)
        .allSatisfy(used -> assertThat(used).isBetween(6000.0, 7300.0));
  }
}
