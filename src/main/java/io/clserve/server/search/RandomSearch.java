package io.clserve.server.search;

import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SplittableRandom;

/** The valid points in an order that the seed decides: a Fisher-Yates shuffle, done lazily. */
public final class RandomSearch implements Strategy {
  private final SearchSpace space;
  private final SplittableRandom random;

  /** The places of the shuffled list that no longer hold their own index. */
  private final Map<Long, Long> moved = new HashMap<>();

  private long left;

  public RandomSearch(SearchSpace space, long seed) {
    this.space = space;
    random = new SplittableRandom(seed);
    left = space.known();
  }

  @Override
  public OptionalLong next() {
    if (left == 0) {
      return OptionalLong.empty();
    }
    long place = random.nextLong(left--);
    long index = moved.getOrDefault(place, place);
    moved.put(place, moved.getOrDefault(left, left));
    return OptionalLong.of(space.point(index));
  }
}
