package io.clserve.server.web;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_EMPTY;
import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.clserve.server.executions.Result;
import io.clserve.server.executions.Timing;
import io.clserve.server.formats.Encoding;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.Layout;
import io.clserve.server.formats.Tensor;
import io.clserve.server.plans.StepTime;
import io.clserve.shared.model.Finding;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonSerialize;

/** The JSON of an execution's result. */
record ExecutionAnswer(
    Map<String, Output> outputs,
    String device,
    @Nullable String program,
    String cache,
    String stdout,
    List<String> warnings,
    @JsonInclude(NON_NULL) @Nullable List<Finding> findings,
    @JsonInclude(NON_NULL) @Nullable Long rounds,
    @JsonInclude(NON_NULL) @Nullable Boolean stopped,
    Times timing,
    @JsonInclude(NON_NULL) @Nullable String function,
    @JsonInclude(NON_NULL) @Nullable Integer version) {
  /** An output, as a value that can be sent back as an argument. */
  sealed interface Output {}

  /** One with its values, which are written as a stream. */
  @JsonSerialize(using = DataWriter.class)
  record Data(Tensor tensor, Encoding encoding) implements Output {}

  /** One whose values lie elsewhere: beside the JSON, or in a resident buffer. */
  @JsonInclude(NON_NULL)
  record Reference(
      @Nullable String buffer,
      @Nullable String dtype,
      @Nullable List<Long> shape,
      @Nullable Long bytes)
      implements Output {
    static Reference of(@Nullable String buffer, @Nullable Layout layout, @Nullable Long bytes) {
      return layout == null
          ? new Reference(buffer, null, null, bytes)
          : new Reference(buffer, layout.dtype().toString(), layout.shape().axes(), bytes);
    }
  }

  record Times(
      long queueUs,
      long buildUs,
      long uploadUs,
      @Nullable Long kernelUs,
      long downloadUs,
      long totalUs,
      @JsonInclude(NON_EMPTY) List<StepAnswer> steps) {
    static Times of(Timing timing) {
      return new Times(
          micros(timing.queueNanos()),
          micros(timing.buildNanos()),
          micros(timing.uploadNanos()),
          timing.kernelNanos() == null ? null : micros(timing.kernelNanos()),
          micros(timing.downloadNanos()),
          micros(timing.totalNanos()),
          StepAnswer.of(timing.steps()));
    }
  }

  /** Only a loop has rounds and steps. */
  @JsonInclude(NON_EMPTY)
  record StepAnswer(long kernelUs, @Nullable Long rounds, List<StepAnswer> steps) {
    static List<StepAnswer> of(List<StepTime> times) {
      return times.stream()
          .map(time -> new StepAnswer(micros(time.nanos()), time.rounds(), of(time.steps())))
          .toList();
    }
  }

  static ExecutionAnswer of(Result result, boolean withData) {
    var outputs = new LinkedHashMap<String, Output>();
    for (var output : result.outputs().entrySet()) {
      Tensor tensor = output.getValue();
      outputs.put(
          output.getKey(),
          withData
              ? new Data(tensor, result.encoding())
              : Reference.of(null, tensor.layout(), null));
    }
    Map<String, Result.Kept> kept = result.kept();
    kept.forEach((name, it) -> outputs.put(name, Reference.of(it.id(), it.layout(), it.bytes())));
    Result.FunctionName function = result.function();
    return new ExecutionAnswer(
        outputs,
        result.device(),
        result.program(),
        result.cache().toString(),
        result.stdout(),
        result.warnings(),
        result.findings(),
        result.rounds(),
        result.stopped() ? true : null,
        Times.of(result.timing()),
        function == null ? null : function.name(),
        function == null ? null : function.version());
  }

  static long micros(long nanos) {
    return Math.ceilDiv(nanos, 1000);
  }

  static final class DataWriter extends ValueSerializer<Data> {
    @Override
    public void serialize(Data data, JsonGenerator out, SerializationContext context) {
      JsonOutput.write(out, data.tensor, data.encoding);
    }
  }
}
