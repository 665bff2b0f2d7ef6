package io.clserve.server.plans;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.programs.ProgramSource;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.Scope;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code -D} names of a request's programs. A launch sees its own program's first. All else
 * sees the request's program's, and then those on which the steps' own programs agree.
 */
final class Defines {
  private static final Pattern OCTAL = Pattern.compile("[\\s(+-]*+0\\d.*");

  private final ExecutionRequest request;
  private final Consumer<String> warnings;
  private final Map<Integer, Planner.Built> programs;
  private final IdentityHashMap<ProgramSource, Map<String, String>> parsed =
      new IdentityHashMap<>(2);
  private @Nullable Map<String, Set<String>> all;
  private Map<String, String> shared = Map.of();

  Defines(
      ExecutionRequest request, Map<Integer, Planner.Built> programs, Consumer<String> warnings) {
    this.request = request;
    this.warnings = warnings;
    this.programs = programs;
  }

  boolean isInAnyProgram(String name) {
    return all().containsKey(name);
  }

  Set<String> names() {
    return all().keySet();
  }

  /** Null if no program defines the name. */
  @Nullable Value value(String name, int step, Expression in) {
    Set<String> meanings = all().get(name);
    if (meanings == null) {
      return null;
    }
    String macro =
        (step == StepTree.TOP ? shared : ofStep(step)).getOrDefault(name, shared.get(name));
    if (macro == null && meanings.size() > 1) {
      throw in.failure(
          "uses %s, which the steps' programs define differently: %s. Give it a name in 'let'."
              .formatted(Problem.quote(name), Names.list(meanings)));
    }
    String text = requireNonNullElse(macro, meanings.iterator().next());
    Value value = Scope.macroValue(text);
    if (value == null) {
      throw in.failure(
          "needs %s to be a number, where %s = %s.".formatted(name, name, Problem.quote(text)));
    }
    if (value instanceof Value.Whole(long whole)
        && Math.abs(whole) > 7
        && OCTAL.matcher(text).matches()) {
      warnings.accept(
          "The define %s is %s, which is %d in an expression, but octal in a kernel. Leave out the leading zero."
              .formatted(Problem.quote(name), Problem.quote(text), whole));
    }
    return value;
  }

  private Map<String, Set<String>> all() {
    if (all == null) {
      if (request.program() instanceof ProgramChoice.Inline(ProgramSource source)) {
        shared = of(source);
      }
      for (int step = 0; step < request.steps().size(); step++) {
        Map<String, String> defines = ofStep(step);
        if (request.steps().get(step) instanceof Step.Launch launch
            && launch.program() == null
            && shared.isEmpty()) {
          shared = defines;
        }
      }
      var meanings = new TreeMap<String, Set<String>>();
      for (Map<String, String> defines : parsed.values()) {
        defines.forEach(
            (name, text) -> meanings.computeIfAbsent(name, _ -> new TreeSet<>()).add(text));
      }
      all = meanings;
    }
    return all;
  }

  private Map<String, String> ofStep(int step) {
    Planner.Built built = programs.get(step);
    if (built != null) {
      return of(built.program().source());
    }
    return request.steps().get(step) instanceof Step.Launch launch
            && launch.program() instanceof ProgramChoice.Inline(ProgramSource source)
        ? of(source)
        : Map.of();
  }

  private Map<String, String> of(ProgramSource source) {
    return parsed.computeIfAbsent(source, ProgramSource::defines);
  }
}
