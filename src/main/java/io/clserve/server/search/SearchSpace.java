package io.clserve.server.search;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;

/**
 * The points of a grid that keep all constraints. It is never listed: axes that no constraint ties
 * together are independent, so it is the product of small {@link Subspace}s. It is for one thread
 * at a time, as its constraints are.
 */
public final class SearchSpace {
  /** In units of {@link Constraint#cost}: some ten million tests of a usual constraint. */
  private static final long MAX_WORK = 400_000_000;

  /** The points that all subspaces keep together, unless a search may try more. */
  private static final int CAPACITY = 1 << 15;

  private final Grid grid;
  private final List<Subspace> subspaces = new ArrayList<>();
  private final boolean isRuledOut;

  /**
   * Prunes the grid, with a bounded effort.
   *
   * @param mostTried the most points that a search will ask for
   */
  public SearchSpace(Grid grid, List<Constraint> constraints, int mostTried) {
    this(grid, constraints, mostTried, CAPACITY, MAX_WORK);
  }

  SearchSpace(Grid grid, List<Constraint> constraints, int mostTried, int capacity, long work) {
    this.grid = grid;
    isRuledOut =
        constraints.stream()
            .anyMatch(each -> each.axes().isEmpty() && !each.test().test(new int[grid.axes()]));
    List<NavigableSet<Integer>> groups = isRuledOut ? List.of() : tiedAxes(grid, constraints);
    long tied = Math.max(1, groups.stream().filter(axes -> axes.size() > 1).count());
    for (Set<Integer> axes : groups) {
      subspaces.add(
          new Subspace(
              grid,
              axes,
              constraints.stream()
                  .filter(each -> !Collections.disjoint(each.axes(), axes))
                  .toList(),
              (int) Math.max(mostTried, capacity / tied),
              work / (axes.size() > 1 ? tied : groups.size())));
    }
  }

  /** The connected components of the axes, where a constraint connects those that it reads. */
  private static List<NavigableSet<Integer>> tiedAxes(Grid grid, List<Constraint> constraints) {
    var groups = new ArrayList<NavigableSet<Integer>>();
    for (int axis = 0; axis < grid.axes(); axis++) {
      groups.add(new TreeSet<>(Set.of(axis)));
    }
    for (Constraint constraint : constraints) {
      var joined = new TreeSet<Integer>();
      groups.stream()
          .filter(group -> !Collections.disjoint(group, constraint.axes()))
          .forEach(joined::addAll);
      if (groups.removeIf(joined::containsAll)) {
        groups.add(joined);
      }
    }
    groups.sort(Comparator.comparing(NavigableSet::first));
    return groups;
  }

  public Grid grid() {
    return grid;
  }

  /** The number of valid points, or empty if there were too many combinations to count. */
  public OptionalLong valid() {
    if (isRuledOut || subspaces.stream().anyMatch(each -> each.valid().orElse(1) == 0)) {
      return OptionalLong.of(0);
    }
    return subspaces.stream().anyMatch(each -> each.valid().isEmpty())
        ? OptionalLong.empty()
        : OptionalLong.of(
            subspaces.stream()
                .mapToLong(each -> each.valid().orElseThrow())
                .reduce(1, Math::multiplyExact));
  }

  /** How many valid points {@link #point} has. In a very large space they are a sample. */
  public long known() {
    return isRuledOut
        ? 0
        : subspaces.stream().mapToLong(Subspace::size).reduce(1, Math::multiplyExact);
  }

  /** A different valid point for each index below {@link #known}. */
  long point(long index) {
    long point = 0;
    long rest = index;
    for (Subspace subspace : subspaces.reversed()) {
      point += subspace.point((int) (rest % subspace.size()));
      rest /= subspace.size();
    }
    return point;
  }

  boolean allows(int[] coordinates) {
    for (Subspace subspace : subspaces) {
      if (!subspace.allows(coordinates)) {
        return false;
      }
    }
    return !isRuledOut;
  }
}
