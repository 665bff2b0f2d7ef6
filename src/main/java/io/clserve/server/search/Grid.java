package io.clserve.server.search;

import java.util.List;

/**
 * A cross product of axes. A point is its index in the product, with the last axis changing
 * fastest, and its coordinates are the places of its values in their axes.
 */
public final class Grid {
  private final int[] sizes;
  private final long[] strides;
  private final long points;

  /**
   * Takes the number of values of each axis.
   *
   * @throws ArithmeticException if the product does not fit in a long
   */
  public Grid(List<Integer> sizes) {
    this.sizes = sizes.stream().mapToInt(Integer::intValue).toArray();
    strides = new long[sizes.size()];
    long product = 1;
    for (int axis = sizes.size() - 1; axis >= 0; axis--) {
      strides[axis] = product;
      product = Math.multiplyExact(product, this.sizes[axis]);
    }
    points = product;
  }

  public long points() {
    return points;
  }

  int axes() {
    return sizes.length;
  }

  int size(int axis) {
    return sizes[axis];
  }

  public int[] coordinates(long point) {
    var coordinates = new int[sizes.length];
    for (int axis = 0; axis < sizes.length; axis++) {
      coordinates[axis] = (int) (point / strides[axis] % sizes[axis]);
    }
    return coordinates;
  }

  public long point(int[] coordinates) {
    long point = 0;
    for (int axis = 0; axis < sizes.length; axis++) {
      point += coordinates[axis] * strides[axis];
    }
    return point;
  }
}
