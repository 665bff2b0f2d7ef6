package io.clserve.server.web;

import io.clserve.server.http.ProblemHandler;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.web.servlet.FilterRegistration;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/** Takes a context's batches past Spring MVC, as {@link CallFilter} does calls. */
@Component
@FilterRegistration(urlPatterns = "/v1/contexts/*")
final class BatchFilter extends HttpFilter {
  private static final Pattern BATCHES = Pattern.compile("/v1/contexts/([\\w-]+)/batches");

  private final transient WebSetup callers;
  private final transient ProblemHandler problems;
  private final transient Supplier<ContextController> controller;

  BatchFilter(
      WebSetup callers, ProblemHandler problems, ObjectProvider<ContextController> controller) {
    this.callers = callers;
    this.problems = problems;
    this.controller = SingletonSupplier.of(() -> controller.getObject());
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    Matcher route = BATCHES.matcher(request.getRequestURI());
    if (!request.getMethod().equals("POST") || !route.matches()) {
      chain.doFilter(request, response);
      return;
    }
    CallFilter.observeAs("/v1/contexts/{id}/batches", request);
    try {
      controller.get().run(callers.callerOf(request, response), route.group(1), request, response);
    } catch (Exception | OutOfMemoryError e) {
      problems.handle(e, request, response);
    }
  }
}
