package io.clserve.web;

import io.clserve.access.Origins;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.operations.RequestFailed;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;

/**
 * The first to see a request: gives it its id, checks where it comes from, and answers problems
 * that arise before any controller.
 */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE + 10)
final class FrontFilter extends HttpFilter {
  private final transient Origins origins;
  private final transient ApplicationEventPublisher events;

  FrontFilter(Origins origins, ApplicationEventPublisher events) {
    this.origins = origins;
    this.events = events;
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    RequestIds.assign(request, response);
    try {
      origins.check(request.getHeader(HttpHeaders.ORIGIN), request.getHeader(HttpHeaders.HOST));
      // Spring's page for the container's errors, which answers 500 when it is asked for.
      if (request.getRequestURI().equals("/error")) {
        throw Problems.noRoute(request);
      }
      chain.doFilter(request, response);
    } catch (Problem problem) {
      Problems.send(problem, request, response);
    } finally {
      if (request.getAttribute(Problems.SENT_CODE) instanceof Code code) {
        events.publishEvent(new RequestFailed(code));
      }
    }
  }
}
