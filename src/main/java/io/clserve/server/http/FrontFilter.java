package io.clserve.server.http;

import io.clserve.server.access.Origins;
import io.clserve.shared.model.Problem;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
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
  private final transient ProblemHandler problems;

  FrontFilter(Origins origins, ProblemHandler problems) {
    this.origins = origins;
    this.problems = problems;
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    RequestIds.assign(request, response);
    try {
      origins.check(request.getHeader(HttpHeaders.ORIGIN), request.getHeader(HttpHeaders.HOST));

      chain.doFilter(request, response);
    } catch (Problem problem) {
      problems.handle(problem, request, response);
    }
  }
}
