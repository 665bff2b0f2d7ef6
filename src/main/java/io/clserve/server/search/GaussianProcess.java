package io.clserve.server.search;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Predicts a value at any point from the values at some, and says how sure it is. Points are the
 * more alike, the closer they lie along each axis.
 */
final class GaussianProcess {
  /** Opposite ends of one axis correlate by e to the minus this. */
  private static final double DECAY = 0.3;

  /** The variance of a measurement, where that of all values is 1. */
  private static final double NOISE = 0.01;

  record Prediction(double mean, double deviation) {}

  private final double[] steps;
  private final List<int[]> points = new ArrayList<>();

  /** The rows of the Cholesky factor of the points' covariance. */
  private final List<double[]> factor = new ArrayList<>();

  /** The values, solved against the factor. */
  private final double[] weights;

  /** Takes the most points that will be added. */
  GaussianProcess(Grid grid, int capacity) {
    steps =
        IntStream.range(0, grid.axes())
            .mapToDouble(axis -> DECAY / Math.max(1, grid.size(axis) - 1))
            .toArray();
    weights = new double[capacity];
  }

  /** The values should have a mean of 0 and a variance of 1. */
  void add(int[] point, double value) {
    int last = points.size();
    double[] row = project(point);
    row[last] = Math.sqrt(1 + NOISE - dot(row, row, last));
    weights[last] = (value - dot(row, weights, last)) / row[last];
    points.add(point);
    factor.add(row);
  }

  Prediction predict(int[] point) {
    double[] row = project(point);
    return new Prediction(
        dot(row, weights, points.size()), Math.sqrt(Math.max(0, 1 - dot(row, row, points.size()))));
  }

  /** A point's covariances with the others, solved against the factor, and one spare place. */
  private double[] project(int[] point) {
    var row = new double[points.size() + 1];
    for (int other = 0; other < points.size(); other++) {
      double[] known = factor.get(other);
      row[other] = (covariance(point, points.get(other)) - dot(known, row, other)) / known[other];
    }
    return row;
  }

  private double covariance(int[] a, int[] b) {
    double distance = 0;
    for (int axis = 0; axis < a.length; axis++) {
      distance += steps[axis] * Math.abs(a[axis] - b[axis]);
    }
    return Math.exp(-distance);
  }

  private static double dot(double[] a, double[] b, int length) {
    double sum = 0;
    for (int index = 0; index < length; index++) {
      sum += a[index] * b[index];
    }
    return sum;
  }
}
