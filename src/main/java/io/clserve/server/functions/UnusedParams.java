package io.clserve.server.functions;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Step;
import io.clserve.shared.expressions.Expression;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the params that reach nothing, as when the execution has a number in a param's place. */
final class UnusedParams {
  private static final Pattern BETWEEN_NAMES = Pattern.compile("\\W+");

  private final Set<String> unused;

  private UnusedParams(Set<String> params) {
    unused = new HashSet<>(params);
  }

  static Set<String> of(Definition definition) {
    var params = new UnusedParams(definition.contract().params().keySet());
    ExecutionRequest execution = definition.execution();
    definition.contract().require().forEach(params::note);
    execution.let().values().forEach(params::note);
    params.note(execution.repeat());
    execution.buffers().values().forEach(params::noteValue);
    execution.steps().forEach(params::noteStep);
    return params.unused;
  }

  private void noteStep(Step step) {
    switch (step) {
      case Step.Launch launch -> {
        launch.sizes().values().forEach(axes -> axes.forEach(this::note));
        launch.named().values().forEach(this::noteValue);
        launch.positional().forEach(this::noteValue);
      }
      case Step.Fill fill -> {
        noteRange(fill.target());
        noteValue(fill.value());
      }
      case Step.Copy copy -> List.of(copy.from(), copy.to()).forEach(this::noteRange);
      case Step.For loop -> List.of(loop.from(), loop.to(), loop.by()).forEach(this::note);
      case Step.While loop -> note(loop.max());
      case Step.Swap _ -> {}
    }
  }

  private void noteRange(Step.Range range) {
    note(range.offset());
    note(range.length());
  }

  /** Its texts need not parse, since only a plan tells which are expressions. */
  private void noteValue(ArgumentValue value) {
    value.expressions().values().stream()
        .flatMap(List::stream)
        .flatMap(BETWEEN_NAMES::splitAsStream)
        .forEach(unused::remove);
  }

  private void note(@Nullable Expression expression) {
    if (expression != null) {
      expression.names().forEach(unused::remove);
    }
  }
}
