package io.clserve.server.sweeps;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.plans.Step;
import io.clserve.server.programs.ProgramSource;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.ExpressionException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** Lets sizes and {@code let} name a variant's scalar arguments, as in {@code "n / chunk"}. */
final class ArgumentNames {
  private ArgumentNames() {}

  /** The execution's {@code let}, after an entry for each argument whose name would be unknown. */
  static Map<String, Expression> let(
      Variant variant,
      Map<String, Expression> given,
      List<Step> steps,
      List<ProgramSource> programs) {
    if (variant.named().isEmpty()) {
      return given;
    }
    var unknown = new TreeSet<String>();
    given.values().forEach(entry -> unknown.addAll(entry.names()));
    for (Step step : steps) {
      if (step instanceof Step.Launch launch) {
        launch.sizes().values().forEach(size -> size.forEach(axis -> unknown.addAll(axis.names())));
      }
    }
    for (Step step : steps) {
      if (step instanceof Step.For loop) {
        unknown.remove(loop.variable());
      }
    }
    unknown.removeAll(given.keySet());
    programs.forEach(program -> unknown.removeAll(program.defines().keySet()));
    var let = new LinkedHashMap<String, Expression>();
    for (String name : unknown) {
      if (!variant.named().getOrDefault(name, ArgumentValue.NULL).isNull()) {
        try {
          let.put(name, Expression.parse(variant.argumentText(name)));
        } catch (ExpressionException e) {
          throw e.inArgument(name);
        }
      }
    }
    let.putAll(given);
    return let;
  }
}
