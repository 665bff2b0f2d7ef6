package io.clserve.server.functions;

import io.clserve.server.executions.Executions;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Content;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.NativeBuffer;
import io.clserve.server.formats.Safetensors;
import io.clserve.server.formats.Uploads;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Step;
import io.clserve.server.requests.ExecutionParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.JsonNode;

/** Reads the fields of one function. */
final class DefinitionParser {
  static final List<String> NAMES =
      List.of(
          "description",
          "inputs",
          "params",
          "require",
          "share",
          "execution",
          "files",
          "format",
          "version");

  private static final List<String> OF_INPUT = List.of("shape", "dtype", "description");
  private static final int NODE_BYTES = 64;

  private final Limits limits;
  private final Uploads uploads;
  private final ExecutionParser execution;
  private final Map<String, FunctionContract.InputRule> inputs = new LinkedHashMap<>();
  private final Map<String, Optional<Value>> params = new LinkedHashMap<>();
  private List<Expression> require = List.of();
  private List<String> share = List.of();
  private String description = "";
  private @Nullable Integer number;

  DefinitionParser(Limits limits, Uploads uploads) {
    this.limits = limits;
    this.uploads = uploads;
    this.execution = new ExecutionParser(limits);
  }

  Definition parse(FunctionDocument document) {
    requireKnownFormat(document.json().path("format"));
    var json =
        new NativeBuffer(limits.functionBytes(), () -> Quota.outOfMemory(limits.functionBytes()));
    try (JsonGenerator out = JsonOutput.MAPPER.createGenerator(json)) {
      out.writeTree(document.json());
    } catch (DatabindException e) {
      throw e.getCause() instanceof Problem problem ? problem : e;
    }
    JsonInput.read(
        json.bytes(),
        "function",
        in -> {
          in.fields("function", NAMES, field -> read(field, in));
          return this;
        });
    if (!document.json().hasNonNull("execution")) {
      throw Problem.request("execution", "A function needs an 'execution'.");
    }
    document.data().forEach((argument, file) -> execution.addFile(argument, value(argument, file)));
    return new Definition(
        number,
        description,
        new FunctionContract(inputs, params, require),
        share,
        selfContained(execution.toRequest()),
        json.bytes(),
        document.fingerprint(),
        json.bytes().byteSize() + document.dataBytes(),
        textBytes(document.json()));
  }

  /** Before the fields, which another format may name differently. */
  private static void requireKnownFormat(JsonNode format) {
    if (!format.isMissingNode()
        && !format.toString().equals(Integer.toString(FunctionDocument.FORMAT))) {
      throw Problem.request(
          "format",
          "The format is %s, and this release reads only format %d."
              .formatted(Problem.quote(format.toString()), FunctionDocument.FORMAT));
    }
  }

  private void read(String field, JsonInput in) {
    switch (field) {
      case "description" -> description = in.name(field);
      case "inputs" -> in.members(field, name -> inputs.put(name, input(name, in)));
      case "params" ->
          in.members(
              field,
              name ->
                  params.put(
                      name,
                      in.isNull()
                          ? Optional.empty()
                          : Optional.of(FunctionContract.number(name, in.value()))));
      case "require" -> require = in.list(() -> rule(in.name(field)));
      case "share" -> share = in.list(() -> in.name(field));
      case "execution" -> in.fields(field, ExecutionParser.NAMES, own -> execution.read(own, in));
      case "version" -> number = version(in.word(field));
      default -> in.word(field);
    }
  }

  private static FunctionContract.InputRule input(String name, JsonInput in) {
    var input =
        new Object() {
          @Nullable List<FunctionContract.Axis> shape;
          @Nullable DType dtype;
          String description = "";
        };
    if (!in.isNull()) {
      in.fields(
          "inputs." + name,
          OF_INPUT,
          field -> {
            switch (field) {
              case "shape" -> input.shape = in.list(() -> axis(name, in));
              case "dtype" -> input.dtype = in.choice(field, List.of(DType.values()));
              default -> input.description = in.name(field);
            }
          });
    }
    return new FunctionContract.InputRule(input.shape, input.dtype, input.description);
  }

  private static FunctionContract.Axis axis(String input, JsonInput in) {
    String text = in.word("shape");
    if (text.matches("\\d{1,15}")) {
      return new FunctionContract.Axis(null, Long.parseLong(text));
    }
    if (!in.isString() || !Expression.isName(text)) {
      throw Problem.request(
          "inputs",
          "An axis is a whole number or a name, but input %s has %s. %s"
              .formatted(
                  Problem.quote(input),
                  Problem.quote(text),
                  text.matches("true|false")
                      ? "Quote names such as \"N\" and \"Y\", which some YAML readers take for"
                          + " booleans."
                      : "Put other rules in 'require'."));
    }
    return new FunctionContract.Axis(text, 0);
  }

  private static Expression rule(String text) {
    try {
      return Expression.parse(text);
    } catch (ExpressionException e) {
      throw Problem.request("require", e.getMessage());
    }
  }

  private static int version(String text) {
    if (!text.matches(FunctionId.NUMBER)) {
      throw Problem.request(
          "version",
          "'version' must be a whole number from 1 to 999999999, but is %s."
              .formatted(Problem.quote(text)));
    }
    return Integer.parseInt(text);
  }

  private ArgumentValue value(String argument, FunctionDocument.DataFile file) {
    if (!file.extension().equals(FunctionDocument.DataFile.SAFETENSORS)) {
      return uploads.read(argument, argument + file.extension(), file.bytes());
    }
    Map<String, ? extends Content> tensors =
        Safetensors.read(file.bytes(), limits.jsonSize().toBytes()).tensors();
    Content tensor = tensors.get(argument);
    if (tensor == null) {
      throw Problem.argument(
          argument,
          "has no tensor of its name in its safetensors file. "
              + Names.suggest(argument, tensors.keySet()));
    }
    return ArgumentValue.of(tensor);
  }

  private ExecutionRequest selfContained(ExecutionRequest request) {
    Map<String, ArgumentValue> named =
        !request.pipeline() && request.steps().getFirst() instanceof Step.Launch launch
            ? launch.named()
            : Map.of();
    for (String name : inputs.keySet()) {
      if (Stream.of(request.files(), request.buffers(), named)
          .anyMatch(values -> values.containsKey(name) && values.get(name).content() != null)) {
        throw Problem.argument(
            name, "is an input, but the execution has data for it too. Leave one of them out.");
      }
    }
    if (request.check() || !request.keep().isEmpty()) {
      String field = request.check() ? "check" : "keep";
      throw Problem.request(
          field, "A function's execution has no '%s'. Leave it out.".formatted(field));
    }
    Executions.residentIds(request).values().stream()
        .findFirst()
        .ifPresent(
            argument -> {
              throw Problem.argument(
                  argument,
                  "is a resident buffer, which a function would outlive. Send its data with the"
                      + " function, or make it an input.");
            });
    return request;
  }

  private static long textBytes(JsonNode node) {
    return NODE_BYTES
        + (node.isString()
            ? node.stringValue().length()
            : node.valueStream().mapToLong(DefinitionParser::textBytes).sum());
  }
}
