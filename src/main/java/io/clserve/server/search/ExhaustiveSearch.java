package io.clserve.server.search;

import java.util.OptionalLong;
import java.util.PrimitiveIterator;
import java.util.stream.LongStream;

/** The valid points in the order of the grid. */
public final class ExhaustiveSearch implements Strategy {
  private final PrimitiveIterator.OfLong points;

  public ExhaustiveSearch(SearchSpace space, int most) {
    points = LongStream.range(0, space.known()).limit(most).map(space::point).sorted().iterator();
  }

  @Override
  public OptionalLong next() {
    return points.hasNext() ? OptionalLong.of(points.nextLong()) : OptionalLong.empty();
  }
}
