package io.clserve.server.operations;

import static java.util.Objects.requireNonNull;

import io.clserve.server.access.Access;
import io.clserve.server.executions.ExecutionEnded;
import io.clserve.server.executions.Timing;
import io.micrometer.observation.ObservationPredicate;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Objects;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.http.server.observation.ServerRequestObservationContext;
import org.springframework.security.config.observation.SecurityObservationSettings;
import org.springframework.stereotype.Component;

/** What goes into traces. */
@Component
record TracingSetup(Tracer tracer) {
  /** Puts an execution's device, outcome and phases on the span of its request, if that has one. */
  @EventListener
  void annotate(ExecutionEnded ended) {
    Span span = tracer.currentSpan();
    if (span == null || span.isNoop()) {
      return;
    }
    span.tag("clserve.device", ended.device());
    span.tag("clserve.outcome", Objects.toString(ended.failure(), "ok"));
    Timing timing = ended.timing();
    if (timing != null) {
      timing.phases().forEach((phase, nanos) -> span.tag("clserve." + phase + "_us", nanos / 1000));
    }
  }

  /** Keeps Spring's observations off every request whose trace or timing nobody wants. */
  @Bean
  static ObservationPredicate onlyWantedRequests(Environment environment, Access access) {
    boolean all =
        environment.getProperty("management.tracing.sampling.probability", Double.class, 0.0) > 0
            || environment.getProperty(
                "management.metrics.enable.http.server.requests", Boolean.class, false);
    return (_, context) -> {
      if (context instanceof ServerRequestObservationContext http) {
        HttpServletRequest request = requireNonNull(http.getCarrier());
        return (all || request.getHeader("traceparent") != null)
            && !request.getRequestURI().startsWith("/actuator")
            && !access.isWarmUp(request);
      }
      return true;
    };
  }

  /** Spring Security would otherwise observe each of its filters. */
  @Bean
  static SecurityObservationSettings noSecurityObservations() {
    return SecurityObservationSettings.noObservations();
  }
}
