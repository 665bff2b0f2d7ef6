package io.clserve.shared.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The axes of an array, outermost first. It counts scalars, as NumPy does. */
public record Shape(List<Long> axes) {
  public static final int MAX_RANK = 32;

  /** Small enough that no product with an element's size overflows. */
  public static final long MAX_COUNT = 1L << 48;

  public static final Shape SCALAR = new Shape(List.of());

  public Shape {
    axes = List.copyOf(axes);
    if (axes.size() > MAX_RANK) {
      throw new Problem(
          Code.TOO_LARGE, "A shape has %d axes; the limit is %d.".formatted(axes.size(), MAX_RANK));
    }
    double count = 1;
    for (long axis : axes) {
      count *= Math.max(axis, 1);
    }
    if (count > MAX_COUNT) {
      throw new Problem(
          Code.TOO_LARGE,
          "The shape %s has more values than any device holds (the limit is %d)."
              .formatted(axes, MAX_COUNT));
    }
  }

  public static Shape of(long... axes) {
    return new Shape(axes.length == 1 ? List.of(axes[0]) : Arrays.stream(axes).boxed().toList());
  }

  public long count() {
    long count = 1;
    for (long axis : axes) {
      count *= axis;
    }
    return count;
  }

  public int rank() {
    return axes.size();
  }

  public long axis(int index) {
    return axes.get(index);
  }

  public long last() {
    return axes.getLast();
  }

  public Shape append(long axis) {
    var more = new ArrayList<>(axes);
    more.add(axis);
    return new Shape(more);
  }

  public Shape withLast(long axis) {
    return new Shape(axes.subList(0, rank() - 1)).append(axis);
  }

  /** The subscripts of the value at a flat position, as {@code [1][2]}. */
  public String subscripts(long position) {
    var text = new StringBuilder();
    for (long axis : axes.reversed()) {
      text.insert(0, "[" + position % axis + "]");
      position /= axis;
    }
    return text.toString();
  }

  @Override
  public String toString() {
    return axes.toString();
  }
}
