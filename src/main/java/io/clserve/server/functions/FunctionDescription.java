package io.clserve.server.functions;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.clserve.server.formats.JsonTree;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.Tenant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.ser.std.ToStringSerializer;

/**
 * What a tenant is told of a version.
 *
 * @param params each with its default, or null
 * @param share like the rest of it, only for its owner
 */
public record FunctionDescription(
    String name,
    int version,
    List<Integer> versions,
    String description,
    Map<String, Tensor> inputs,
    Map<String, @Nullable Number> params,
    Map<String, Tensor> outputs,
    List<String> require,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<String> share,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable JsonNode execution) {
  /**
   * An input or an output.
   *
   * @param dtype null for structs
   * @param shape numbers and expressions, unless it is not known
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Tensor(
      @JsonSerialize(using = ToStringSerializer.class) @Nullable DType dtype,
      @Nullable List<Object> shape,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) String description) {}

  static FunctionDescription of(FunctionVersion function, Tenant caller, List<Integer> versions) {
    Definition definition = function.definition();
    var params = new LinkedHashMap<String, @Nullable Number>();
    definition
        .contract()
        .params()
        .forEach(
            (name, byDefault) ->
                params.put(name, byDefault.map(FunctionDescription::number).orElse(null)));
    return new FunctionDescription(
        function.id().nameFor(caller),
        function.number(),
        versions,
        definition.description(),
        function.signature().describeInputs(),
        params,
        function.signature().outputs(),
        definition.contract().require().stream().map(Expression::text).toList(),
        null,
        null);
  }

  private static Number number(Value value) {
    if (value instanceof Value.Whole(long whole)) {
      return whole;
    }
    return value.toDouble();
  }

  /** The same with what only its owner may see. */
  public FunctionDescription forOwner(FunctionVersion function) {
    Definition definition = function.definition();
    return new FunctionDescription(
        name,
        version,
        versions,
        description,
        inputs,
        params,
        outputs,
        require,
        definition.share(),
        JsonTree.read(definition.json(), "function", Long.MAX_VALUE).get("execution"));
  }
}
