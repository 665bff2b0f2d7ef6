package io.clserve.operations;

import io.clserve.executions.ExecutionEnded;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import java.util.Objects;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Puts an execution's device, outcome and phases on the span of its request, if that has one. */
@Component
final class ExecutionSpans {
  private final Tracer tracer;

  ExecutionSpans(Tracer tracer) {
    this.tracer = tracer;
  }

  @EventListener
  void annotate(ExecutionEnded ended) {
    Span span = tracer.currentSpan();
    if (span == null || span.isNoop()) {
      return;
    }
    span.tag("clserve.device", ended.device());
    span.tag("clserve.outcome", Objects.toString(ended.failure(), "ok"));
    if (ended.timing() != null) {
      ended
          .timing()
          .phases()
          .forEach((phase, nanos) -> span.tag("clserve." + phase + "_us", nanos / 1000));
    }
  }
}
