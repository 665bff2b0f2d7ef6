package io.clserve.server.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongToDoubleFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SearchTest {
  private static final Grid BILLION = new Grid(Collections.nCopies(9, 10));

  private static Constraint rule(Predicate<int[]> test, Integer... axes) {
    return new Constraint(Set.of(axes), () -> 20, test);
  }

  private static Constraint onAll(Grid grid, Predicate<int[]> test) {
    return rule(test, IntStream.range(0, grid.axes()).boxed().toArray(Integer[]::new));
  }

  /** The points that it proposes, while it learns each cost three proposals late. */
  private static List<Long> run(Strategy strategy, int most, LongToDoubleFunction cost) {
    var points = new ArrayList<Long>();
    while (points.size() < most) {
      OptionalLong next = strategy.next();
      if (next.isEmpty()) {
        break;
      }
      points.add(next.getAsLong());
      if (points.size() > 3) {
        long known = points.get(points.size() - 4);
        strategy.learn(known, cost.applyAsDouble(known));
      }
    }
    return points;
  }

  @Test
  void eachStrategyGivesEveryValidPointOnceInRandomSpaces() {
    var random = new Random(1);
    for (int round = 0; round < 60; round++) {
      var grid = new Grid(random.ints(random.nextInt(1, 5), 1, 4).boxed().toList());
      var constraints = new ArrayList<Constraint>();
      for (int count = random.nextInt(4); count > 0; count--) {
        int a = random.nextInt(grid.axes());
        int b = random.nextInt(grid.axes());
        int rest = random.nextInt(3);
        constraints.add(
            new Constraint(
                Set.copyOf(List.of(a, b)), () -> 1, at -> (at[a] + 2 * at[b]) % 3 != rest));
      }
      List<Long> valid =
          LongStream.range(0, grid.points())
              .filter(
                  point ->
                      constraints.stream().allMatch(c -> c.test().test(grid.coordinates(point))))
              .boxed()
              .toList();
      var space = new SearchSpace(grid, constraints, 100);
      LongToDoubleFunction cost = point -> point % 5 == 0 ? Strategy.FAILED : point % 7;

      assertThat(space.valid()).hasValue(valid.size());
      assertThat(run(new ExhaustiveSearch(space, 100), 1000, cost)).isEqualTo(valid);
      assertThat(run(new RandomSearch(space, round), 1000, cost))
          .containsExactlyInAnyOrderElementsOf(valid);
      assertThat(run(new GuidedSearch(space, round), 1000, cost))
          .containsExactlyInAnyOrderElementsOf(valid);
    }
  }

  @Test
  void countsABillionPointsWithoutVisitingThem() {
    var tests = new AtomicLong();
    List<Constraint> chain =
        IntStream.range(0, 8)
            .mapToObj(
                axis ->
                    rule(
                        at -> tests.incrementAndGet() > 0 && at[axis] == at[axis + 1],
                        axis,
                        axis + 1))
            .toList();

    assertThat(new SearchSpace(BILLION, chain, 100).valid()).hasValue(10);
    assertThat(tests.get()).isLessThan(1000);
    assertThat(new SearchSpace(BILLION, List.of(rule(at -> at[0] < at[8], 0, 8)), 100).valid())
        .hasValue(450_000_000);
  }

  @Test
  void samplesASpaceThatItCannotCount() {
    Predicate<int[]> rare = at -> IntStream.of(at).sum() == 20;
    var space = new SearchSpace(BILLION, List.of(onAll(BILLION, rare)), 50, 500, 20_000_000);

    assertThat(space.valid()).isEmpty();
    assertThat(run(new GuidedSearch(space, 1), 50, point -> 1 + point % 11))
        .hasSize(50)
        .doesNotHaveDuplicates()
        .allMatch(point -> rare.test(BILLION.coordinates(point)));
  }

  @Test
  void aConstraintMayThrowOnlyAtPointsThatAnotherRulesOut() {
    var grid = new Grid(List.of(3, 3));
    Constraint divides = rule(at -> 4 % at[0] == 0, 0);

    assertThat(
            new SearchSpace(grid, List.of(divides, rule(at -> at[0] * at[1] > 0, 0, 1)), 9).valid())
        .hasValue(4);
    assertThatThrownBy(() -> new SearchSpace(grid, List.of(divides), 9))
        .isInstanceOf(ArithmeticException.class);
  }

  @Test
  void theSeedDecidesTheRandomPoints() {
    var space = new SearchSpace(BILLION, List.of(), 20);

    assertThat(run(new RandomSearch(space, 1), 20, _ -> 1))
        .isEqualTo(run(new RandomSearch(space, 1), 20, point -> point))
        .doesNotContainAnyElementsOf(run(new RandomSearch(space, 2), 20, _ -> 1));
  }

  @Test
  void guidedFindsTheBottomOfABowlBesideFailures() {
    var grid = new Grid(Collections.nCopies(6, 5));
    var space = new SearchSpace(grid, List.of(), 150);
    LongToDoubleFunction cost =
        point -> {
          int[] at = grid.coordinates(point);
          return at[0] == 4
              ? Strategy.FAILED
              : 10 + IntStream.of(at).map(x -> (x - 3) * (x - 3)).sum();
        };

    for (int seed = 0; seed < 3; seed++) {
      assertThat(run(new GuidedSearch(space, seed), 150, cost))
          .contains(grid.point(new int[] {3, 3, 3, 3, 3, 3}));
    }
  }
}
