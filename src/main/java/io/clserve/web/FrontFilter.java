package io.clserve.web;

import io.clserve.access.Origins;
import io.clserve.model.Problem;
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
 * The first to see a request: checks where it comes from, and answers problems that arise before
 * any controller.
 */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE + 10)
final class FrontFilter extends HttpFilter {
  private final transient Origins origins;

  FrontFilter(Origins origins) {
    this.origins = origins;
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    try {
      origins.check(request.getHeader(HttpHeaders.ORIGIN), request.getHeader(HttpHeaders.HOST));
      chain.doFilter(request, response);
    } catch (Problem problem) {
      Problems.send(problem, request, response);
    }
  }
}
