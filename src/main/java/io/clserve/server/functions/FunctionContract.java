package io.clserve.server.functions;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Content;
import io.clserve.server.formats.TypeMatcher;
import io.clserve.server.plans.RequestNames;
import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a function asks of its callers.
 *
 * @param params each with its default, unless it must be sent
 */
record FunctionContract(
    Map<String, InputRule> inputs, Map<String, Optional<Value>> params, List<Expression> require) {
  private static final Pattern WHOLE = Pattern.compile("[-+]?\\d+");

  /** An input, as its author describes it. Without a shape, any will do. */
  record InputRule(@Nullable List<Axis> shape, @Nullable DType dtype, String description) {}

  /** A dimension's name, or else a size. */
  record Axis(@Nullable String name, long size) {
    @Override
    public String toString() {
      return name != null ? name : Long.toString(size);
    }
  }

  /** A dimension's value, with the place in the data that gave it. */
  private record Dimension(long size, String input, int axis) {}

  FunctionContract {
    for (String name : params.keySet()) {
      if (!Expression.isName(name)) {
        throw Problem.request(
            "params",
            "The param %s needs a name that an expression can hold: letters, digits and '_'."
                .formatted(Problem.quote(name)));
      }
      if (inputs.containsKey(name) || dimensions(inputs).contains(name)) {
        throw Problem.request(
            "params",
            "The name '%s' is both a param and %s. Rename one."
                .formatted(name, inputs.containsKey(name) ? "an input" : "a dimension"));
      }
    }
  }

  Set<String> dimensions() {
    return dimensions(inputs);
  }

  private static Set<String> dimensions(Map<String, InputRule> inputs) {
    var names = new LinkedHashSet<String>();
    inputs
        .values()
        .forEach(
            input ->
                Stream.ofNullable(input.shape)
                    .flatMap(List::stream)
                    .forEach(axis -> Stream.ofNullable(axis.name).forEach(names::add)));
    return names;
  }

  /** Refuses a call that has more than inputs and params, or lacks an input. */
  void requireNames(Set<String> given) {
    for (String name : given) {
      if (!inputs.containsKey(name) && !params.containsKey(name)) {
        throw Problem.argument(
            name,
            "is no input or param of this function. "
                + Names.suggest(
                    name,
                    Stream.concat(inputs.keySet().stream(), params.keySet().stream()).toList()));
      }
    }
    inputs.forEach(
        (name, input) -> {
          if (!given.contains(name)) {
            throw Problem.argument(
                name,
                "is missing. Add it to 'args'%s."
                    .formatted(input.shape == null ? "" : ", with the shape " + input.shape));
          }
        });
  }

  /** The value of each param in a call. */
  Map<String, Value> paramValues(Map<String, ArgumentValue> args) {
    var values = new LinkedHashMap<String, Value>();
    params.forEach(
        (name, byDefault) -> {
          ArgumentValue given = args.get(name);
          values.put(
              name,
              given != null && !given.isNull()
                  ? number(name, given)
                  : byDefault.orElseThrow(
                      () ->
                          Problem.argument(
                              name, "is missing, and has no default. Add it to 'args'.")));
        });
    return values;
  }

  /** The value of each dimension, from the shapes of all inputs. */
  Map<String, Value> dimensionValues(Map<String, Shape> shapes) {
    var found = new LinkedHashMap<String, Dimension>();
    inputs.forEach(
        (name, input) -> {
          if (input.shape != null) {
            match(name, input.shape, requireNonNull(shapes.get(name)), found);
          }
        });
    var values = new LinkedHashMap<String, Value>();
    found.forEach((name, dimension) -> values.put(name, new Value.Whole(dimension.size)));
    return values;
  }

  private static void match(
      String input, List<Axis> rule, Shape shape, Map<String, Dimension> found) {
    if (shape.rank() != rule.size()) {
      throw mismatch(
          input, rule, ", of rank %d".formatted(rule.size()), shape + ", of rank " + shape.rank());
    }
    for (int index = 0; index < rule.size(); index++) {
      Axis axis = rule.get(index);
      var given = new Dimension(shape.axis(index), input, index);
      Dimension earlier = axis.name == null ? null : found.putIfAbsent(axis.name, given);
      if (axis.name == null && axis.size != given.size) {
        throw mismatch(input, rule, "", shape.toString());
      }
      if (earlier != null && earlier.size != given.size) {
        throw mismatch(
            input,
            rule,
            ", where %s = %d from axis %d of '%s'"
                .formatted(axis.name, earlier.size, earlier.axis, earlier.input),
            shape.toString());
      }
    }
  }

  private static Problem mismatch(String input, List<Axis> rule, String where, String given) {
    return Problem.argument(
        input, "must have the shape %s%s, but has the shape %s.".formatted(rule, where, given));
  }

  /** Refuses a rule that no call could meet, since one of its names means nothing. */
  void requireKnownNames(RequestNames names) {
    try {
      require.forEach(names::bind);
    } catch (ExpressionException e) {
      throw e.inField("require");
    }
  }

  /** Refuses a call for which a rule does not hold. */
  void checkRules(RequestNames names) {
    for (Expression rule : require) {
      String why;
      try {
        Evaluator evaluator = names.bind(rule);
        if (evaluator.holds()) {
          continue;
        }
        why = rule.names().isEmpty() ? "that is false" : evaluator.values();
      } catch (ExpressionException e) {
        throw new Problem(
            Code.INVALID_ARGUMENT,
            "A rule of the function has no value for this call. " + e.getMessage());
      }
      List<String> involved = inputsBehind(rule);
      var problem =
          new Problem(
              Code.INVALID_ARGUMENT,
              "The function requires '%s', but %s%s."
                  .formatted(
                      rule,
                      why,
                      involved.isEmpty()
                          ? ""
                          : involved.stream()
                              .map(Problem::quote)
                              .collect(joining(" and ", " (from ", ")"))));
      throw involved.isEmpty() ? problem : problem.with("argument", involved.getFirst());
    }
  }

  private List<String> inputsBehind(Expression rule) {
    Stream<String> measured =
        inputs.entrySet().stream()
            .filter(
                input ->
                    rule.measures().stream()
                            .anyMatch(measure -> measure.data().equals(input.getKey()))
                        || Stream.ofNullable(input.getValue().shape)
                            .flatMap(List::stream)
                            .anyMatch(
                                axis -> axis.name != null && rule.names().contains(axis.name)))
            .map(Map.Entry::getKey);
    return Stream.concat(measured, params.keySet().stream().filter(rule.names()::contains))
        .toList();
  }

  /** A param's value: one finite number, in any format that data comes in. */
  static Value number(String name, ArgumentValue value) {
    var text = new StringBuilder();
    if (value.content() instanceof Content.Numbers numbers
        && numbers.fault() == null
        && numbers.shape().count() == 1) {
      numbers.texts().forEach(text::append);
    }
    DType stated = value.statedType();
    boolean whole = stated != null ? !stated.isFloat() : WHOLE.matcher(text).matches();
    if ((stated == null && text.isEmpty()) || !value.expressions().isEmpty()) {
      throw Problem.argument(
          name, "is a param, which takes one number: no expression, array or buffer.");
    }
    ByteBuffer bytes =
        ByteBuffer.wrap(single(name, value, ElementType.of(whole ? DType.INT64 : DType.FLOAT64, 1)))
            .order(ByteOrder.LITTLE_ENDIAN);
    if (whole) {
      return new Value.Whole(bytes.getLong());
    }
    if (!Double.isFinite(bytes.getDouble(0))) {
      throw Problem.argument(
          name, "is a param, which must be finite, but is %s.".formatted(bytes.getDouble(0)));
    }
    return new Value.Real(bytes.getDouble(0));
  }

  /** The bytes of a value that is one element. */
  static byte[] single(String name, ArgumentValue value, ElementType element) {
    if (value.content() instanceof Content.Picture) {
      throw Problem.argument(name, "takes one %s, and no picture.".formatted(element.name()));
    }
    try {
      return new TypeMatcher(name, value, element).single(_ -> {});
    } catch (InterruptedException e) {
      throw new IllegalStateException("Only a picture's decoding waits", e);
    }
  }
}
