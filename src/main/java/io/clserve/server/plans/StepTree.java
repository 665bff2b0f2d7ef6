package io.clserve.server.plans;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** How the steps of a flat list nest. A loop is followed by its body. */
public final class StepTree {
  /** In place of a step's index, for what stands outside all steps. */
  static final int TOP = -1;

  private final List<Step> steps;
  private final int[] parents;
  private final int[] positions;

  public StepTree(List<Step> steps) {
    this.steps = steps;
    this.parents = new int[steps.size()];
    this.positions = new int[steps.size()];
    int open = TOP;
    for (int index = 0; index < parents.length; index++) {
      while (open != TOP && index >= end(open)) {
        positions[index] = positions[open] + 1;
        open = parents[open];
      }
      parents[index] = open;
      open = index;
    }
  }

  /** The index after a step and all that it holds. */
  private int end(int index) {
    return index + 1 + (steps.get(index) instanceof Step.Loop loop ? loop.length() : 0);
  }

  /** The steps directly inside a loop, or at the top. */
  List<Integer> children(int parent) {
    int end = parent == TOP ? steps.size() : end(parent);
    return Stream.iterate(parent + 1, index -> index < end, this::end).toList();
  }

  /** The outermost loop around a step, or else the step itself. */
  int root(int index) {
    return parents[index] == TOP ? index : root(parents[index]);
  }

  /** A step's position in each list of steps that leads to it, outermost first. */
  public List<Integer> path(int index) {
    var path = new ArrayList<Integer>();
    for (int at = index; at != TOP; at = parents[at]) {
      path.addFirst(positions[at]);
    }
    return path;
  }

  /** A step's name in the request, such as {@code steps[1].steps[0]}. */
  String name(int index) {
    return path(index).stream().map(position -> "steps[" + position + "]").collect(joining("."));
  }

  /** The variables of the loops around a step. */
  List<String> variables(int index) {
    var variables = new ArrayList<String>();
    for (int at = index == TOP ? TOP : parents[index]; at != TOP; at = parents[at]) {
      if (steps.get(at) instanceof Step.For loop) {
        variables.addFirst(loop.variable());
      }
    }
    return variables;
  }
}
