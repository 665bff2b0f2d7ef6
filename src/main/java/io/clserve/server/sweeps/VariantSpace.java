package io.clserve.server.sweeps;

import io.clserve.server.search.Grid;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The cross product of {@code vary}, or the list {@code variants} as a product of one axis. */
final class VariantSpace {
  static final VariantSpace UNVARIED = new VariantSpace(List.of(), List.of());

  private final List<List<Variant>> axes;
  private final Grid grid;
  private final List<String> warnings;

  /**
   * Takes the values of each axis, each as a variant of its own.
   *
   * @throws ArithmeticException if the number of points does not fit in a long
   */
  VariantSpace(List<List<Variant>> axes, List<String> warnings) {
    this.warnings = warnings;
    this.axes = axes;
    this.grid = new Grid(axes.stream().map(List::size).toList());
  }

  Grid grid() {
    return grid;
  }

  List<String> warnings() {
    return warnings;
  }

  List<List<Variant>> axes() {
    return axes;
  }

  /** The values of all axes. Whatever a variant has, one of these has too. */
  Stream<Variant> values() {
    return axes.stream().flatMap(List::stream);
  }

  /** Whether every variant has some change, because all values of one axis have it. */
  boolean allHave(Predicate<Variant> change) {
    return axes.stream().anyMatch(axis -> axis.stream().allMatch(change));
  }

  /** Each varied define, with the texts that it takes. */
  Map<String, Set<String>> defines() {
    var defines = new LinkedHashMap<String, Set<String>>();
    values()
        .flatMap(value -> value.defines().entrySet().stream())
        .forEach(
            define ->
                defines
                    .computeIfAbsent(define.getKey(), _ -> new HashSet<>())
                    .add(Variant.macro(define.getValue())));
    return defines;
  }

  Variant variant(long point) {
    int[] coordinates = grid.coordinates(point);
    return IntStream.range(0, axes.size())
        .mapToObj(axis -> axes.get(axis).get(coordinates[axis]))
        .reduce(Variant::and)
        .orElse(Variant.NONE);
  }
}
