package io.clserve.server.sweeps;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.RequestNames;
import io.clserve.server.search.Constraint;
import io.clserve.shared.expressions.Division;
import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.Scope;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.Problem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the expressions of {@code where} into constraints on the coordinates of a space. */
final class WhereRules {
  /** How many times as long an expression takes with fractions or floats. */
  private static final int SLOW_FACTOR = 15;

  private static final Pattern STRUCTURE =
      Pattern.compile("[()]|\\band\\b|&&|(?<![A-Za-z_])or\\b|\\|\\|");

  /**
   * A name whose value differs between points.
   *
   * @param axis the one that gives it its value, or null for an entry of {@code let}
   * @param uses the names that its value follows from
   */
  private record Varying(
      @Nullable Integer axis, List<String> uses, LongSupplier cost, Consumer<int[]> update) {}

  private final VariantSpace space;
  private final ExecutionRequest execution;
  private final RequestNames constants;
  private final Map<String, String> options = new HashMap<>();
  private final Map<String, Integer> defineAxes = new HashMap<>();
  private final Map<String, Integer> argumentAxes = new HashMap<>();
  private final Scope scope = new Scope();

  /** Each comes after those that it uses. */
  private final SequencedMap<String, Varying> varying = new LinkedHashMap<>();

  private WhereRules(
      VariantSpace space,
      Function<Variant, ExecutionRequest> executions,
      Map<String, ResidentBuffer> residents) {
    this.space = space;
    execution = executions.apply(Variant.NONE);
    Variant.programs(execution).forEach(program -> options.putAll(program.defines()));
    for (int axis = 0; axis < space.axes().size(); axis++) {
      for (Variant value : space.axes().get(axis)) {
        for (String name : value.defines().keySet()) {
          defineAxes.put(name, axis);
        }
        for (String name : value.named().keySet()) {
          argumentAxes.put(name, axis);
        }
      }
    }
    // Without what varies, so that a size which follows from it is refused, not taken as unvaried.
    var blank =
        new Variant(
            defineAxes.keySet().stream().collect(toMap(name -> name, _ -> Variant.UNDEFINED)),
            Map.of(),
            argumentAxes.keySet().stream().collect(toMap(name -> name, _ -> ArgumentValue.NULL)),
            List.of(),
            null);
    constants = RequestNames.beforeBuild(executions.apply(blank), residents);
  }

  /** The constraints are for one thread at a time, and throw an {@link ExpressionException}. */
  static List<Constraint> of(
      SweepRequest request,
      Function<Variant, ExecutionRequest> executions,
      Map<String, ResidentBuffer> residents) {
    if (request.where().isEmpty()) {
      return List.of();
    }
    var rules = new WhereRules(request.space(), executions, residents);
    rules.declareLet(request.where());
    return request.where().stream().map(rules::constraint).toList();
  }

  /** The operands of a rule's outermost {@code and}. As rules of their own, they prune earlier. */
  static List<Expression> split(Expression rule) {
    var parts = new ArrayList<String>();
    int depth = 0;
    int start = 0;
    for (Matcher token = STRUCTURE.matcher(rule.text()); token.find(); ) {
      if (token.group().equals("(") || token.group().equals(")")) {
        depth += token.group().equals("(") ? 1 : -1;
      } else if (depth == 0 && List.of("or", "||").contains(token.group())) {
        return List.of(rule);
      } else if (depth == 0) {
        parts.add(rule.text().substring(start, token.start()));
        start = token.end();
      }
    }
    parts.add(rule.text().substring(start));
    return parts.stream().map(part -> JsonInput.parseExpression("where", part.strip())).toList();
  }

  /** Declares the entries of {@code let} that the rules need. */
  private void declareLet(List<Expression> where) {
    var needed = new HashSet<String>();
    where.forEach(rule -> needed.addAll(rule.names()));
    List<Map.Entry<String, Expression>> entries = List.copyOf(execution.let().entrySet());
    for (var entry : entries.reversed()) {
      if (needed.contains(entry.getKey())) {
        needed.addAll(entry.getValue().names());
      }
    }
    for (var entry : entries) {
      if (needed.contains(entry.getKey())) {
        declareEntry(entry.getKey(), entry.getValue());
      }
    }
  }

  private void declareEntry(String name, Expression expression) {
    requireOneMeaning(name);
    Evaluator value = bind(expression);
    Scope.Variable variable = scope.variable(name);
    if (expression.names().stream().anyMatch(varying::containsKey)) {
      varying.put(
          name,
          new Varying(null, expression.names(), costOf(value), _ -> variable.set(value.value())));
    } else {
      variable.set(value.value());
    }
  }

  private Constraint constraint(Expression rule) {
    Evaluator test = bind(rule);
    var needed = new HashSet<>(rule.names());
    var inputs = new ArrayList<Varying>();
    varying
        .reversed()
        .forEach(
            (name, input) -> {
              if (needed.contains(name)) {
                needed.addAll(input.uses);
                inputs.add(input);
              }
            });
    List<Varying> inOrder = List.copyOf(inputs.reversed());
    LongSupplier ownCost = costOf(test);
    return new Constraint(
        inputs.stream().map(Varying::axis).filter(Objects::nonNull).collect(toSet()),
        () -> {
          long cost = ownCost.getAsLong();
          for (Varying input : inOrder) {
            cost += input.cost.getAsLong();
          }
          return cost;
        },
        coordinates -> {
          for (Varying input : inOrder) {
            input.update.accept(coordinates);
          }
          return test.holds();
        });
  }

  private static LongSupplier costOf(Evaluator evaluator) {
    int chars = evaluator.expression().text().length();
    var charged = new long[1];
    return () -> {
      long slow = evaluator.slowEvaluations() - charged[0];
      charged[0] += slow;
      return chars * (1 + slow * SLOW_FACTOR);
    };
  }

  private Evaluator bind(Expression expression) {
    for (String name : expression.names()) {
      if (!scope.has(name)) {
        declare(name, expression);
      }
    }
    return expression.bind(scope, Division.EXACT);
  }

  private void declare(String name, Expression in) {
    requireOneMeaning(name);
    Integer defineAxis = defineAxes.get(name);
    Integer argumentAxis = argumentAxes.get(name);
    if (defineAxis != null) {
      // As in #if, a macro that is not defined counts as 0.
      String usual = options.getOrDefault(name, "0");
      declareAxis(
          name, defineAxis, value -> Variant.macro(value.defines().getOrDefault(name, usual)));
    } else if (argumentAxis != null) {
      declareAxis(name, argumentAxis, value -> value.argumentText(name));
    } else if (options.containsKey(name) || !Expression.isName(name)) {
      scope.variable(name).set(constant(name, in));
    } else if (execution.let().containsKey(name)) {
      throw in.failure(
          "uses %s, which does not come before it in 'let'.".formatted(Problem.quote(name)));
    } else {
      throw in.unknown(
          name,
          Stream.of(defineAxes, argumentAxes, options, execution.let())
              .flatMap(names -> names.keySet().stream())
              .sorted()
              .distinct()
              .toList());
    }
  }

  private Value constant(String name, Expression in) {
    try {
      return constants.evaluate(Expression.parse(name));
    } catch (Problem problem) {
      throw in.failure(
          "needs %s, which must not depend on what is varied. Without that: %s"
              .formatted(name, problem.detail()));
    }
  }

  private void requireOneMeaning(String name) {
    if (argumentAxes.containsKey(name)
        && Stream.of(defineAxes, options, execution.let())
            .anyMatch(names -> names.containsKey(name))) {
      throw Problem.request(
          "where",
          "The name %s has two meanings: it is a varied argument, and a define or an entry of 'let'. Rename one."
              .formatted(Problem.quote(name)));
    }
  }

  private void declareAxis(String name, int axis, Function<Variant, String> text) {
    List<String> texts = space.axes().get(axis).stream().map(text).toList();
    List<Optional<Value>> values =
        texts.stream().map(each -> Optional.ofNullable(Scope.macroValue(each))).toList();
    // A text that is no number is parsed again each time.
    int cost =
        values.stream().allMatch(Optional::isPresent)
            ? 1
            : texts.stream().mapToInt(String::length).max().orElse(1) + SLOW_FACTOR;
    Scope.Variable variable = scope.variable(name);
    varying.put(
        name,
        new Varying(
            axis,
            List.of(),
            () -> cost,
            at -> {
              Optional<Value> value = values.get(at[axis]);
              if (value.isPresent()) {
                variable.set(value.get());
              } else {
                variable.setMacro(texts.get(at[axis]));
              }
            }));
  }
}
