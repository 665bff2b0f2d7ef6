package io.clserve.server.search;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SequencedSet;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Bayesian optimisation. After a few random points, it models their speeds, and proposes the
 * candidate that could be fastest: the one with the highest upper confidence bound.
 */
public final class GuidedSearch implements Strategy {
  private static final int RANDOM_START = 8;

  /** How many standard deviations a candidate is credited with. */
  private static final double OPTIMISM = 1;

  /** A proposal's time grows with the square of the points in the model. */
  private static final int MAX_MODELLED = 192;

  private static final int MAX_PENDING = 16;

  /** Candidates are random points, and changes to the few best points. */
  private static final int RANDOM_CANDIDATES = 200;

  private static final int CHANGED_CANDIDATES = 600;
  private static final int PARENTS = 6;

  private final SearchSpace space;
  private final Grid grid;
  private final SplittableRandom random;
  private final RandomSearch shuffled;
  private final SequencedSet<Long> pending = new LinkedHashSet<>();
  private final Map<Long, Double> speeds = new LinkedHashMap<>();

  public GuidedSearch(SearchSpace space, long seed) {
    this.space = space;
    grid = space.grid();
    random = new SplittableRandom(seed).split();
    shuffled = new RandomSearch(space, seed);
  }

  @Override
  public OptionalLong next() {
    OptionalLong point = speeds.size() < RANDOM_START ? OptionalLong.empty() : mostPromising();
    while (point.isEmpty() || !isNew(point.getAsLong())) {
      point = shuffled.next();
      if (point.isEmpty()) {
        return point;
      }
    }
    pending.add(point.getAsLong());
    return point;
  }

  /** As speeds, the differences among good points count most, and a failure is simply 0. */
  @Override
  public void learn(long point, double cost) {
    pending.remove(point);
    speeds.put(point, 1 / Math.max(cost, 1e-9));
  }

  private boolean isNew(long point) {
    return !pending.contains(point) && !speeds.containsKey(point);
  }

  /** Empty while all points are alike, as when all have failed. */
  private OptionalLong mostPromising() {
    List<Map.Entry<Long, Double>> fastestFirst =
        speeds.entrySet().stream()
            .sorted(Map.Entry.<Long, Double>comparingByValue().reversed())
            .toList();
    if (fastestFirst.getFirst().getValue().equals(fastestFirst.getLast().getValue())) {
      return OptionalLong.empty();
    }
    GaussianProcess model = model(thinned(fastestFirst));
    var best = OptionalLong.empty();
    double bestBound = Double.NEGATIVE_INFINITY;
    for (long candidate : candidates(fastestFirst)) {
      GaussianProcess.Prediction speed = model.predict(grid.coordinates(candidate));
      double bound = speed.mean() + OPTIMISM * speed.deviation();
      if (bound > bestBound) {
        best = OptionalLong.of(candidate);
        bestBound = bound;
      }
    }
    return best;
  }

  /** Of too many points, the best and an even sample of the rest, down to the worst. */
  private static <T> List<T> thinned(List<T> sorted) {
    if (sorted.size() <= MAX_MODELLED) {
      return sorted;
    }
    int half = MAX_MODELLED / 2;
    var kept = new ArrayList<>(sorted.subList(0, half));
    for (long step = 1; step <= half; step++) {
      kept.add(sorted.get(half - 1 + (int) (step * (sorted.size() - half) / half)));
    }
    return kept;
  }

  private GaussianProcess model(List<Map.Entry<Long, Double>> known) {
    double mean = known.stream().mapToDouble(Map.Entry::getValue).average().orElseThrow();
    double deviation =
        Math.sqrt(
            known.stream()
                .mapToDouble(each -> Math.pow(each.getValue() - mean, 2))
                .average()
                .orElseThrow());
    var model = new GaussianProcess(grid, known.size() + pending.size());
    known.forEach(
        each -> model.add(grid.coordinates(each.getKey()), (each.getValue() - mean) / deviation));
    // Points on their way count as measured at their prediction, or the next would be their twin.
    for (long point : pending.reversed().stream().limit(MAX_PENDING).toList()) {
      int[] coordinates = grid.coordinates(point);
      model.add(coordinates, model.predict(coordinates).mean());
    }
    return model;
  }

  private Set<Long> candidates(List<Map.Entry<Long, Double>> fastestFirst) {
    var candidates = new LinkedHashSet<Long>();
    random.longs(RANDOM_CANDIDATES, 0, space.known()).map(space::point).forEach(candidates::add);
    int[] axes = IntStream.range(0, grid.axes()).filter(axis -> grid.size(axis) > 1).toArray();
    for (int count = 0; count < CHANGED_CANDIDATES; count++) {
      int parent = random.nextInt(Math.min(PARENTS, fastestFirst.size()));
      int[] coordinates = grid.coordinates(fastestFirst.get(parent).getKey());
      // Constraints often forbid a change to one axis alone.
      for (int changes = random.nextInt(1, 4); changes > 0; changes--) {
        int axis = axes[random.nextInt(axes.length)];
        int size = grid.size(axis);
        coordinates[axis] = (coordinates[axis] + random.nextInt(1, size)) % size;
      }
      if (space.allows(coordinates)) {
        candidates.add(grid.point(coordinates));
      }
    }
    candidates.removeIf(point -> !isNew(point));
    return candidates;
  }
}
