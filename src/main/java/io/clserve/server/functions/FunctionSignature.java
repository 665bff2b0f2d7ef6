package io.clserve.server.functions;

import static java.util.Objects.requireNonNull;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Outlines;
import io.clserve.server.plans.Planner;
import io.clserve.server.plans.Signature;
import io.clserve.shared.model.ChannelType;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a function takes and gives: its contract, with the types from its kernels.
 *
 * @param programs those of its launches by the step's index, without their binaries
 * @param unusedParams those that no expression names, so that sending one changes nothing
 */
record FunctionSignature(
    Map<String, Input> inputs,
    Map<String, FunctionDescription.Tensor> outputs,
    Map<Integer, Planner.Built> programs,
    Set<String> unusedParams) {
  static FunctionSignature of(Definition definition, Map<Integer, Planner.Built> programs) {
    var placeholders = new LinkedHashMap<String, ArgumentValue>();
    definition
        .contract()
        .inputs()
        .keySet()
        .forEach(name -> placeholders.put(name, ArgumentValue.of(Outlines.ofNumbers(Shape.of(0)))));
    Signature signature =
        Signature.of(definition.request(placeholders, Map.of(), FunctionCall.PLAIN), programs);
    var inputs = new LinkedHashMap<String, Input>();
    definition
        .contract()
        .inputs()
        .forEach(
            (name, rule) ->
                inputs.put(
                    name, new Input(name, rule, requireNonNull(signature.arguments().get(name)))));
    var outputs = new LinkedHashMap<String, FunctionDescription.Tensor>();
    signature
        .outputs()
        .forEach(
            (name, entry) ->
                outputs.put(
                    name,
                    new FunctionDescription.Tensor(
                        dtypeOf(name, entry), shapeOf(entry, inputs.get(name)), "")));
    var described = new HashMap<Integer, Planner.Built>();
    programs.forEach(
        (step, built) ->
            described.put(step, new Planner.Built(built.program(), built.build().withoutBinary())));
    return new FunctionSignature(inputs, outputs, described, UnusedParams.of(definition));
  }

  private static @Nullable DType dtypeOf(String name, Signature.Entry output) {
    if (output.value().settings().containsKey("channelType")) {
      return output.value().setting(name, "channelType", ChannelType.FLOAT).dtype();
    }
    ElementType element = output.element();
    return element != null && element.dtype() != null
        ? element.dtype()
        : output.value().statedType();
  }

  /** Numbers and expressions, or null if the execution does not state it. */
  private static @Nullable List<Object> shapeOf(Signature.Entry output, @Nullable Input input) {
    ArgumentValue value = output.value();
    if (value.shape() != null) {
      return List.copyOf(value.shape().axes());
    }
    if (value.expressions().containsKey("shape")) {
      return axes(value.expressions().get("shape").stream());
    }
    if (input != null) {
      return input.describe().shape();
    }
    Stream<String> length =
        value.length() != null
            ? Stream.of(value.length().toString())
            : value.expressions().getOrDefault("length", List.of()).stream();
    List<Object> axes = axes(length);
    ElementType element = output.element();
    if (axes.isEmpty() || element == null || element.dtype() == null) {
      return null;
    }
    return element.width() == 1 ? axes : List.of(axes.getFirst(), (long) element.width());
  }

  private static List<Object> axes(Stream<String> texts) {
    return texts
        .<Object>map(text -> text.matches("\\d{1,15}") ? Long.valueOf(text) : text)
        .toList();
  }

  Map<String, FunctionDescription.Tensor> describeInputs() {
    var described = new LinkedHashMap<String, FunctionDescription.Tensor>();
    inputs.forEach((name, input) -> described.put(name, input.describe()));
    return described;
  }

  /** Refuses a name that is none of its outputs, since all else in it is its owner's alone. */
  void requireOutputs(String field, List<String> names) {
    for (String name : names) {
      if (!outputs.containsKey(name)) {
        throw new Problem(
                Code.INVALID_ARGUMENT,
                "'%s' names %s, which is no output of this function. %s"
                    .formatted(field, Problem.quote(name), Names.suggest(name, outputs.keySet())))
            .with("argument", name);
      }
    }
  }
}
