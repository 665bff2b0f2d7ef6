package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNull;

import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.executions.RunInputs;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Comparison;
import io.clserve.server.formats.Content;
import io.clserve.server.formats.Conversion;
import io.clserve.server.formats.Layout;
import io.clserve.server.formats.Tensor;
import io.clserve.server.formats.TypeMatcher;
import io.clserve.server.memory.Segment;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The outputs that every variant must give. They lie outside the heap. */
final class Reference implements AutoCloseable {
  /**
   * How a variant's outputs compare.
   *
   * @param maxError null if no values were compared
   * @param mismatch what is wrong with them, or null
   */
  record Verdict(@Nullable Double maxError, @Nullable String mismatch) {
    /** The worse of two. */
    Verdict and(Verdict other) {
      return new Verdict(
          Stream.of(maxError, other.maxError)
              .filter(Objects::nonNull)
              .max(Double::compare)
              .orElse(null),
          mismatch != null ? mismatch : other.mismatch);
    }
  }

  private final SweepMemory memory;
  private final Comparison.Tolerance tolerance;
  private final Map<String, Tensor> wanted = new LinkedHashMap<>();
  private Map<String, Layout> fittedTo = Map.of();
  private @Nullable Segment segment;

  Reference(SweepMemory memory, Comparison.Tolerance tolerance) {
    this.memory = memory;
    this.tolerance = tolerance;
  }

  /** The room for a reference. Expected values that came as binary data stay where they are. */
  static long bytesFor(Map<String, ArgumentValue> expected, Map<String, Layout> outputs) {
    long bytes = 0;
    for (var output : outputs.entrySet()) {
      ArgumentValue value = expected.get(output.getKey());
      bytes +=
          value == null || value.content() instanceof Content.Numbers
              ? output.getValue().bytes()
              : 0;
    }
    return bytes;
  }

  List<String> outputsOfOnlyNaN() {
    return wanted.entrySet().stream()
        .filter(output -> output.getValue().isAllNaN())
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Makes it a copy of a run's outputs. */
  void copy(Map<String, Tensor> outputs) {
    SegmentAllocator space =
        renew(outputs.values().stream().mapToLong(tensor -> tensor.memory().byteSize()).sum());
    outputs.forEach(
        (name, tensor) ->
            wanted.put(
                name,
                new Tensor(
                    tensor.layout(),
                    space.allocate(tensor.memory().byteSize()).copyFrom(tensor.memory()))));
  }

  /** Makes it the caller's values, in the types of these outputs. */
  void expect(Map<String, ArgumentValue> values, Map<String, Layout> outputs, RunInputs inputs)
      throws InterruptedException {
    if (outputs.equals(fittedTo)) {
      return;
    }
    var fits = new LinkedHashMap<String, Conversion>();
    values.forEach(
        (name, value) ->
            fits.put(name, fit(name, inPlace(value, inputs), requireNonNull(outputs.get(name)))));
    SegmentAllocator space =
        renew(
            fits.values().stream()
                .filter(fit -> fit.asItCame().isEmpty())
                .mapToLong(fit -> fit.layout().bytes())
                .sum());
    for (var entry : fits.entrySet()) {
      Conversion fit = entry.getValue();
      MemorySegment data = fit.asItCame().orElse(null);
      if (data == null) {
        data = space.allocate(fit.layout().bytes());
        fit.writeTo(data, _ -> {});
      }
      wanted.put(entry.getKey(), new Tensor(requireNonNull(outputs.get(entry.getKey())), data));
    }
    fittedTo = outputs;
  }

  private static ArgumentValue inPlace(ArgumentValue value, RunInputs inputs) {
    if (value.buffer() == null) {
      return value;
    }
    ResidentBuffer buffer = inputs.resident(value.buffer());
    MemorySegment bytes = inputs.snapshotOf(buffer).memory();
    Layout layout = buffer.layout();
    return ArgumentValue.of(
        layout == null
            ? new Content.Raw(bytes)
            : new Content.Typed(bytes, layout.dtype(), layout.shape(), false, 0));
  }

  private static Conversion fit(String name, ArgumentValue value, Layout output) {
    boolean rgba = value.content() instanceof Content.Picture && output.shape().last() == 4;
    ElementType element = ElementType.of(output.dtype(), output.padded() ? 3 : rgba ? 4 : 1);
    Conversion fit = new TypeMatcher(SweepParser.EXPECTED + name, value, element).buffer(_ -> {});
    if (fit.layout().bytes() != output.bytes()) {
      throw Problem.argument(
          SweepParser.EXPECTED + name,
          "has the shape %s, but the output has the shape %s. They need as many values."
              .formatted(fit.layout().shape(), output.shape()));
    }
    return fit;
  }

  private SegmentAllocator renew(long bytes) {
    close();
    segment = memory.resultSegment(bytes);
    return SegmentAllocator.slicingAllocator(segment.memory());
  }

  Verdict judge(Map<String, Tensor> outputs) {
    var verdict = new Verdict(null, null);
    for (var entry : wanted.entrySet()) {
      verdict =
          verdict.and(
              judge(Problem.quote(entry.getKey()), outputs.get(entry.getKey()), entry.getValue()));
    }
    return verdict;
  }

  private Verdict judge(String name, @Nullable Tensor got, Tensor want) {
    long count = want.layout().shape().count();
    if (got == null) {
      return new Verdict(
          null, "It has no output %s. Name those to compare in 'outputs'.".formatted(name));
    }
    if (got.layout().shape().count() != count) {
      return new Verdict(
          null,
          "Output %s has the shape %s, not %s."
              .formatted(name, got.layout().shape(), want.layout().shape()));
    }
    Comparison found = Comparison.of(got, want, tolerance);
    return new Verdict(
        found.maxError(),
        found.misses() == 0
            ? null
            : "Output %s differs in %d of %d values. The first: %s."
                .formatted(name, found.misses(), count, found.firstMiss()));
  }

  @Override
  public void close() {
    wanted.clear();
    fittedTo = Map.of();
    if (segment != null) {
      segment.close();
      segment = null;
    }
  }
}
