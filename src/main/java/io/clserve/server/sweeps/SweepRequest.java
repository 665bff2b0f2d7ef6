package io.clserve.server.sweeps;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.executions.Executions;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Comparison;
import io.clserve.server.formats.JsonExcerpt;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.shared.expressions.Expression;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * A sweep that is well formed.
 *
 * @param excerpts the JSON of its fields and its execution's, by their names
 * @param expect empty to compare with a run
 */
public record SweepRequest(
    ExecutionRequest execution,
    VariantSpace space,
    List<Expression> where,
    Search search,
    Map<String, JsonExcerpt> excerpts,
    int runs,
    Map<String, ArgumentValue> expect,
    Comparison.Tolerance tolerance) {
  /** The resident buffers whose contents it uses, each with an argument that names it. */
  Map<String, String> usedIds() {
    Map<String, String> arguments = Executions.usedIds(execution);
    BiConsumer<String, ArgumentValue> add =
        (name, value) -> {
          String id = value.buffer();
          if (id != null && Buffers.isId(id) && !execution.buffers().containsKey(id)) {
            arguments.putIfAbsent(id, name);
          }
        };
    for (Variant variant : space.values().toList()) {
      variant.named().forEach(add);
      variant.positional().forEach(value -> add.accept("args", value));
    }
    expect.forEach((name, value) -> add.accept(SweepParser.EXPECTED + name, value));
    return arguments;
  }

  /** Those, and the ones that only name a device. All must be on one replica. */
  public Map<String, String> residentIds() {
    Map<String, String> arguments = usedIds();
    Stream.concat(Stream.of(execution.device()), space.values().map(Variant::device))
        .flatMap(selector -> Stream.ofNullable(selector == null ? null : selector.id()))
        .filter(Buffers::isId)
        .forEach(id -> arguments.putIfAbsent(id, "device"));
    return arguments;
  }
}
