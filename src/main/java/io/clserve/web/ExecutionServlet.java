package io.clserve.web;

import io.clserve.cluster.Departure;
import io.clserve.pool.Drain;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;
import org.springframework.web.HttpRequestMethodNotSupportedException;
import org.springframework.web.filter.ServerHttpObservationFilter;

/**
 * The route of executions. It is a servlet of its own, behind the same filters as all others,
 * because Spring MVC's dispatch takes as long as a small kernel's whole trip to a GPU.
 */
final class ExecutionServlet extends HttpServlet {
  static final String PATH = "/v1/executions";

  private final transient Supplier<ExecutionController> controller;
  private final transient WebSetup callers;
  private final transient Problems problems;
  private final transient Drain drain;
  private final transient Departure departure;

  ExecutionServlet(
      Supplier<ExecutionController> controller,
      WebSetup callers,
      Problems problems,
      Drain drain,
      Departure departure) {
    this.controller = controller;
    this.callers = callers;
    this.problems = problems;
    this.drain = drain;
    this.departure = departure;
  }

  @Override
  protected void service(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    ServerHttpObservationFilter.findObservationContext(request)
        .ifPresent(observed -> observed.setPathPattern(PATH));
    try {
      if (!request.getMethod().equals("POST")) {
        throw new HttpRequestMethodNotSupportedException(request.getMethod(), List.of("POST"));
      }
      if (departure.isUnderway()) {
        response.setHeader(HttpHeaders.CONNECTION, "close");
      }
      drain.enter();
      try {
        controller.get().run(callers.callerOf(request, response), request, response);
      } finally {
        drain.leave();
      }
    } catch (Exception | OutOfMemoryError e) {
      problems.handle(e, request, response);
    }
  }
}
