package io.clserve.server.web;

import io.clserve.server.cluster.ClusterSettings;
import io.clserve.server.http.ProblemHandler;
import io.clserve.server.pool.GracefulShutdown;
import io.clserve.shared.model.Problem;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import org.springframework.boot.web.servlet.FilterRegistration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;

/** Has a shutdown wait for the requests under way, and refuses those that bring new work. */
@Component
@FilterRegistration(
    urlPatterns = {"/v1/*", "/v2/models/*"},
    order = Ordered.LOWEST_PRECEDENCE - 1)
final class ShutdownFilter extends HttpFilter {
  private final transient GracefulShutdown shutdown;
  private final transient ProblemHandler problems;
  private final transient ApplicationContext context;
  private final Duration leaveDelay;
  private volatile boolean isLeaving;

  ShutdownFilter(
      GracefulShutdown shutdown,
      ProblemHandler problems,
      ApplicationContext context,
      ClusterSettings cluster) {
    this.shutdown = shutdown;
    this.problems = problems;
    this.context = context;
    this.leaveDelay = cluster.isOn() ? cluster.leaveDelay() : Duration.ZERO;
  }

  /** A replica that is told to stop serves on until its balancer has seen that it is not ready. */
  @EventListener
  @Order(Ordered.HIGHEST_PRECEDENCE + 1)
  void leave(ContextClosedEvent event) throws InterruptedException {
    // The management port has a context of its own, whose events come here too.
    if (event.getApplicationContext().equals(context)) {
      isLeaving = true;
      Thread.sleep(leaveDelay);
    }
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (isLeaving) {
      // A Kubernetes Service balances connections, so a client must open a new one to move on.
      response.setHeader(HttpHeaders.CONNECTION, "close");
    }
    // Reads go on during the shutdown, so that results can still be fetched. Jobs can be stopped.
    if ((request.getMethod().equals("POST") || request.getMethod().equals("PUT"))
        && !request.getRequestURI().startsWith("/v1/jobs/")) {
      try {
        shutdown.enter();
      } catch (Problem refusal) {
        // Here, unlike in the filters before, the log still learns the tenant.
        problems.handle(refusal, request, response);
        return;
      }
    } else {
      shutdown.extend();
    }
    try {
      chain.doFilter(request, response);
    } finally {
      shutdown.leave();
    }
  }
}
