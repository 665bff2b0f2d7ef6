package io.clserve.server.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;

/**
 * The valid points of some axes that constraints tie together, with all other coordinates 0. It
 * finds them by backtracking, and tests each constraint as soon as its axes have values.
 */
final class Subspace {
  /** The work of giving an axis a value, in the units of {@link Constraint#cost}. */
  private static final int STEP_COST = 8;

  /** The work of a test that throws. */
  private static final int FAILURE_COST = 2000;

  /** The work between pauses: nothing pre-empts a virtual thread, and pruning can take seconds. */
  private static final int TURN_COST = 200_000;

  /** An axis, and the constraints that can be tested once it and those before it have values. */
  private record Level(int axis, List<Constraint> constraints) {}

  private final Grid grid;
  private final List<Level> levels = new ArrayList<>();
  private final int capacity;

  /** Its seed is fixed, so that a request always has the same space. */
  private final Random random = new Random(0);

  private long[] kept = new long[16];
  private long found;
  private long workLeft;
  private long workLeftAtPause;
  private final boolean isCounted;

  /** What a level's constraints threw for the values that are being tried, by its axis. */
  private final Map<Integer, RuntimeException> failures = new HashMap<>();

  /**
   * Counts the valid points if half of {@code work} allows it, and else samples with the rest.
   *
   * @param capacity how many points it keeps at most
   */
  Subspace(Grid grid, Set<Integer> axes, List<Constraint> constraints, int capacity, long work) {
    this.grid = grid;
    this.capacity = capacity;
    orderAxes(axes, constraints);
    workLeft = work / 2;
    isCounted = enumerate(0, new int[grid.axes()]);
    if (!isCounted) {
      workLeft = work / 2;
      sample();
    }
    kept = Arrays.copyOf(kept, (int) Math.min(found, capacity));
    Arrays.sort(kept);
  }

  /** Next come the axes of the constraint that the fewest combinations of values would complete. */
  private void orderAxes(Set<Integer> axes, List<Constraint> constraints) {
    var free = new TreeSet<>(axes);
    var waiting = new ArrayList<>(constraints);
    while (!free.isEmpty()) {
      int axis =
          waiting.stream()
              .map(
                  constraint -> constraint.axes().stream().filter(free::contains).sorted().toList())
              .min(Comparator.comparingLong(this::combinations))
              .map(List::getFirst)
              .orElse(free.first());
      free.remove(axis);
      List<Constraint> ready =
          waiting.stream().filter(each -> each.axes().stream().noneMatch(free::contains)).toList();
      waiting.removeAll(ready);
      levels.add(new Level(axis, ready));
    }
  }

  private long combinations(List<Integer> axes) {
    return axes.stream().mapToLong(grid::size).reduce(1, Math::multiplyExact);
  }

  /** Whether it got to the end. */
  private boolean enumerate(int depth, int[] coordinates) {
    if (depth == levels.size()) {
      keep(grid.point(coordinates));
      return true;
    }
    Level level = levels.get(depth);
    for (int value = 0; value < grid.size(level.axis); value++) {
      coordinates[level.axis] = value;
      if (workLeft < 0 || (allows(level, coordinates) && !enumerate(depth + 1, coordinates))) {
        return false;
      }
    }
    return true;
  }

  /** Reservoir sampling: beyond the capacity, every point is equally likely to stay. */
  private void keep(long point) {
    if (!failures.isEmpty()) {
      throw failures.values().iterator().next();
    }
    long place = found < capacity ? found : random.nextLong(found + 1);
    found++;
    if (place < capacity) {
      if (place == kept.length) {
        kept = Arrays.copyOf(kept, 2 * kept.length);
      }
      kept[(int) place] = point;
    }
  }

  private void sample() {
    found = 0;
    var seen = new HashSet<Long>();
    var coordinates = new int[grid.axes()];
    while (workLeft >= 0 && found < capacity) {
      if (levels.stream().allMatch(level -> draw(level, coordinates))
          && seen.add(grid.point(coordinates))) {
        keep(grid.point(coordinates));
      }
    }
  }

  /** Tries random values for one axis, and says whether one was allowed. */
  private boolean draw(Level level, int[] coordinates) {
    int size = grid.size(level.axis);
    for (int tries = 0; tries < size && workLeft >= 0; tries++) {
      coordinates[level.axis] = random.nextInt(size);
      if (allows(level, coordinates)) {
        return true;
      }
    }
    return false;
  }

  private boolean allows(Level level, int[] coordinates) {
    if (Math.abs(workLeftAtPause - workLeft) > TURN_COST) {
      workLeftAtPause = workLeft;
      LockSupport.parkNanos(1); // After Thread.yield(), other requests still starve.
    }
    workLeft -= STEP_COST;
    failures.remove(level.axis);
    for (Constraint constraint : level.constraints) {
      try {
        if (!constraint.test().test(coordinates)) {
          return false;
        }
      } catch (RuntimeException e) {
        // It counts only if nothing rules the point out: "b > 0" may guard "a % b == 0".
        workLeft -= FAILURE_COST;
        failures.putIfAbsent(level.axis, e);
      } finally {
        workLeft -= constraint.cost().getAsLong();
      }
    }
    return true;
  }

  boolean allows(int[] coordinates) {
    for (Level level : levels) {
      if (!allows(level, coordinates)) {
        return false;
      }
    }
    return failures.isEmpty();
  }

  /** Empty if there were too many combinations to count. */
  OptionalLong valid() {
    return isCounted ? OptionalLong.of(found) : OptionalLong.empty();
  }

  /** How many points it keeps: all that are valid, or a sample of them. */
  int size() {
    return kept.length;
  }

  long point(int index) {
    return kept[index];
  }
}
