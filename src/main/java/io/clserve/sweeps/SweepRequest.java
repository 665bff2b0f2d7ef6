package io.clserve.sweeps;

import io.clserve.buffers.Buffers;
import io.clserve.executions.ExecutionRequest;
import io.clserve.executions.Executions;
import io.clserve.formats.Comparison;
import io.clserve.formats.Value;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * A sweep that is well formed.
 *
 * @param expect empty to compare with a run
 */
public record SweepRequest(
    ExecutionRequest execution,
    List<Variant> variants,
    int runs,
    Map<String, Value> expect,
    Comparison.Tolerance tolerance) {
  /** The resident buffers whose contents it uses, each with an argument that names it. */
  Map<String, String> usedIds() {
    Map<String, String> arguments = Executions.usedIds(execution);
    BiConsumer<String, Value> add =
        (name, value) -> {
          String id = value.buffer();
          if (id != null && Buffers.isId(id) && !execution.buffers().containsKey(id)) {
            arguments.putIfAbsent(id, name);
          }
        };
    for (Variant variant : variants) {
      variant.named().forEach(add);
      variant.positional().forEach(value -> add.accept("args", value));
    }
    expect.forEach((name, value) -> add.accept(SweepFields.EXPECTED + name, value));
    return arguments;
  }

  /** Those, and the ones that only name a device. All must be on one replica. */
  public Map<String, String> residentIds() {
    Map<String, String> arguments = usedIds();
    Stream.concat(Stream.of(execution.device()), variants.stream().map(Variant::device))
        .flatMap(selector -> Stream.ofNullable(selector == null ? null : selector.id()))
        .filter(Buffers::isId)
        .forEach(id -> arguments.putIfAbsent(id, "device"));
    return arguments;
  }
}
