package io.clserve.server.plans;

import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.shared.expressions.Closure;
import io.clserve.shared.expressions.Division;
import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Measure;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives the names in a request's expressions their values. A value is found when it is first used,
 * since {@code let} may measure data whose size follows from {@code let}.
 */
public final class RequestNames {
  private static final int MAX_CHAIN = 64;
  private static final String GIVEN = "a dimension or a parameter of the function";

  private final ExecutionRequest request;
  private final Declarations declared;
  private final StepTree tree;
  private final Defines defines;
  private final Consumer<String> warnings;
  private final Map<String, Value> let = new HashMap<>();
  private final List<String> chain = new ArrayList<>();
  private @Nullable DataSizes sizes;

  RequestNames(
      ExecutionRequest request,
      Map<Integer, Planner.Built> programs,
      Declarations declared,
      StepTree tree,
      Consumer<String> warnings) {
    this.request = request;
    this.declared = declared;
    this.tree = tree;
    this.warnings = warnings;
    this.defines = new Defines(request, programs, warnings);
  }

  /**
   * The names as far as they are known without signatures: {@code len()} counts scalars, and only
   * programs given as source have defines.
   *
   * @param residents by id
   */
  public static RequestNames beforeBuild(
      ExecutionRequest request, Map<String, ResidentBuffer> residents) {
    return of(request, Map.of(), residents);
  }

  /** The names with the program of each launch, by the step's index. */
  public static RequestNames of(
      ExecutionRequest request,
      Map<Integer, Planner.Built> programs,
      Map<String, ResidentBuffer> residents) {
    return new RequestNames(
        request,
        programs,
        new Declarations(request, programs, residents),
        new StepTree(request.steps()),
        _ -> {});
  }

  /**
   * The value of an expression that stands outside all steps.
   *
   * @throws ExpressionException if it has none
   */
  public Value evaluate(Expression expression) {
    return bind(expression).value();
  }

  /** The same, with its names' values at hand. */
  public Evaluator bind(Expression expression) {
    return close(expression, Division.EXACT, StepTree.TOP).bindConstants();
  }

  /** Refuses a name with two meanings, and an entry of {@code let} without a value. */
  void check() {
    for (String name : request.names().keySet()) {
      if (defines.isInAnyProgram(name)) {
        throw twoMeanings("options", name, "a define", GIVEN);
      }
    }
    request.let().keySet().forEach(name -> requireNew("let", name, "an entry of 'let'"));
    var earlier = new HashSet<String>();
    request
        .let()
        .forEach(
            (name, expression) -> {
              for (String used : expression.names()) {
                if (request.let().containsKey(used) && !earlier.contains(used)) {
                  throw inLet(
                      name,
                      expression.failure(
                          "uses %s, which does not come before it. An entry can use only those before it."
                              .formatted(Problem.quote(used))));
                }
              }
              earlier.add(name);
            });
    request.let().forEach((name, expression) -> entry(name, expression, expression));
  }

  /** Refuses a loop's variable that means something else there already. */
  void requireNewVariable(String name, int step) {
    if (tree.variables(step).contains(name)) {
      throw twoMeanings("for", name, "a loop variable", "that of a loop around it");
    }
    if (request.let().containsKey(name)) {
      throw twoMeanings("for", name, "a loop variable", "an entry of 'let'");
    }
    requireNew("for", name, "a loop variable");
  }

  private void requireNew(String field, String name, String meaning) {
    if (request.names().containsKey(name)) {
      throw twoMeanings(field, name, meaning, GIVEN);
    }
    if (defines.isInAnyProgram(name)) {
      throw twoMeanings(field, name, meaning, "a define");
    }
  }

  private static Problem twoMeanings(String field, String name, String one, String other) {
    return Problem.request(
        field,
        "The name %s has two meanings: it is %s, and %s. Rename one."
            .formatted(Problem.quote(name), one, other));
  }

  /**
   * An expression of a step, with the values of all its names but the loop variables.
   *
   * @throws ExpressionException if one is unknown
   */
  Closure close(Expression expression, Division division, int step) {
    if (division == Division.ROUND_UP && expression.floorsAQuotient()) {
      warnings.accept(
          "In the work size %s, / rounds up even inside floor(). Write // to round down."
              .formatted(Problem.quote(expression.text())));
    }
    var constants = new HashMap<String, Value>();
    for (Measure measure : expression.measures()) {
      constants.put(measure.name(), new Value.Whole(sizes().measure(measure, step, expression)));
    }
    List<String> variables = tree.variables(step);
    for (String name : expression.names()) {
      if (!constants.containsKey(name) && !variables.contains(name)) {
        constants.put(name, valueOf(name, step, expression));
      }
    }
    return new Closure(expression, division, constants);
  }

  private Value valueOf(String name, int step, Expression in) {
    Expression entry = request.let().get(name);
    Value value = entry == null ? request.names().get(name) : entry(name, entry, in);
    if (value == null) {
      value = defines.value(name, step, in);
    }
    if (value == null) {
      var known = new LinkedHashSet<>(tree.variables(step));
      known.addAll(request.let().keySet());
      known.addAll(request.names().keySet());
      known.addAll(defines.names());
      throw in.unknown(name, known);
    }
    return value;
  }

  private Value entry(String name, Expression expression, Expression usedIn) {
    Value value = let.get(name);
    if (value == null) {
      value =
          resolving(
              usedIn,
              "let." + name,
              () -> {
                try {
                  return evaluate(expression);
                } catch (ExpressionException e) {
                  throw inLet(name, e);
                }
              });
      let.put(name, value);
    }
    return value;
  }

  private static Problem inLet(String name, ExpressionException e) {
    return e.inField("let." + name).with("field", "let");
  }

  /** Works out an entry or a size that an expression needs, unless that goes round in a circle. */
  <T> T resolving(Expression in, String name, Supplier<T> work) {
    if (chain.contains(name)) {
      throw in.failure(
          "depends on itself, by way of %s. Give one of these a size of its own."
              .formatted(Names.list(chain.subList(chain.indexOf(name), chain.size()))));
    }
    if (chain.size() == MAX_CHAIN) {
      throw in.failure(
          "ends a chain of more than %d sizes that follow from one another.".formatted(MAX_CHAIN));
    }
    chain.addLast(name);
    try {
      return work.get();
    } finally {
      chain.removeLast();
    }
  }

  /** The expressions in one field of an argument's value. */
  List<Closure> close(String argument, ArgumentValue value, String field, int step) {
    try {
      return value.expressions().getOrDefault(field, List.of()).stream()
          .map(text -> close(Expression.parse(text), Division.EXACT, step))
          .toList();
    } catch (ExpressionException e) {
      throw field.equals("data") ? e.inArgument(argument) : e.inField(argument, field);
    }
  }

  /** The same as sizes that no loop variable changes. */
  List<Long> constants(String argument, ArgumentValue value, String field, int step) {
    var numbers = new ArrayList<Long>();
    try {
      for (Closure size : close(argument, value, field, step)) {
        if (!size.isConstant()) {
          throw size.expression()
              .failure(
                  "follows the loop variable %s, but this '%s' must be the same in all rounds. Only a view's size can vary, and len() cannot measure such a view."
                      .formatted(Problem.quote(size.variables().getFirst()), field));
        }
        numbers.add(size.bindConstants().size());
      }
    } catch (ExpressionException e) {
      throw e.inArgument(argument);
    }
    return numbers;
  }

  /** A buffer's or an image's value, with numbers for the expressions among its sizes. */
  ArgumentValue sized(String argument, ArgumentValue value, int step) {
    Map<String, List<String>> expressions = value.expressions();
    if (expressions.isEmpty()) {
      return value;
    }
    if (expressions.containsKey("offset")) {
      throw Problem.request(
              "offset",
              "Argument %s has an 'offset', so it is a view. A view needs a 'buffer', and can stand only for a kernel's global or constant buffer, or in 'copy' or 'fill'. A struct with such a member goes inside {\"data\": {...}}."
                  .formatted(Problem.quote(argument)))
          .with("argument", argument);
    }
    Function<String, List<Long>> numbers = field -> constants(argument, value, field, step);
    return value.withSizes(
        expressions.containsKey("shape") ? new Shape(numbers.apply("shape")) : value.shape(),
        expressions.containsKey("length") ? numbers.apply("length").getFirst() : value.length(),
        expressions.containsKey("bytes") ? numbers.apply("bytes").getFirst() : value.bytes());
  }

  boolean isSwapped(String buffer) {
    return declared.swapped().contains(buffer);
  }

  private DataSizes sizes() {
    if (sizes == null) {
      sizes = new DataSizes(request, declared, this, tree);
    }
    return sizes;
  }
}
