package io.clserve.operations;

import static java.util.Objects.requireNonNull;

import io.micrometer.observation.ObservationPredicate;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.http.server.observation.ServerRequestObservationContext;
import org.springframework.security.config.observation.SecurityObservationSettings;

/** Keeps Spring's observations off every request whose trace or timing nobody wants. */
@Configuration(proxyBeanMethods = false)
class TracingSetup {
  @Bean
  ObservationPredicate onlyWantedRequests(Environment environment) {
    boolean all =
        environment.getProperty("management.tracing.sampling.probability", Double.class, 0.0) > 0
            || environment.getProperty(
                "management.metrics.enable.http.server.requests", Boolean.class, false);
    return (_, context) -> {
      if (context instanceof ServerRequestObservationContext http) {
        HttpServletRequest request = requireNonNull(http.getCarrier());
        return (all || request.getHeader("traceparent") != null)
            && !request.getRequestURI().startsWith("/actuator");
      }
      return true;
    };
  }

  /** Spring Security would otherwise observe each of its filters. */
  @Bean
  SecurityObservationSettings noSecurityObservations() {
    return SecurityObservationSettings.noObservations();
  }
}
