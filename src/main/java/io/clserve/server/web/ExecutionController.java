package io.clserve.server.web;

import io.clserve.server.checking.Checks;
import io.clserve.server.executions.Executions;
import io.clserve.server.executions.RequestCache;
import io.clserve.server.http.Format;
import io.clserve.server.http.ProblemHandler;
import io.clserve.server.jobs.JobSubject;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.pool.Caller;
import io.clserve.server.requests.Body;
import io.clserve.server.requests.RequestParser;
import io.clserve.server.settings.Limits;
import io.clserve.server.sweeps.SweepParser;
import io.clserve.server.sweeps.SweepRequest;
import io.clserve.server.sweeps.Sweeps;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import org.springframework.web.HttpRequestHandler;
import org.springframework.web.HttpRequestMethodNotSupportedException;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.filter.ServerHttpObservationFilter;

@RestController
record ExecutionController(
    TaskRoute route,
    RequestParser requests,
    RequestCache cache,
    Executions executions,
    Checks checks,
    Sweeps sweeps,
    WebSetup callers,
    ProblemHandler problems,
    Limits limits)
    implements HttpRequestHandler {
  static final String PATH = "/v1/executions";

  @Override
  public void handleRequest(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    long startNanos = System.nanoTime();
    ServerHttpObservationFilter.findObservationContext(request)
        .ifPresent(observed -> observed.setPathPattern(PATH));
    try {
      if (!request.getMethod().equals("POST")) {
        throw new HttpRequestMethodNotSupportedException(request.getMethod(), List.of("POST"));
      }
      route.serve(
          callers.callerOf(request, response),
          request,
          response,
          body -> parseExecution(body, startNanos));
    } catch (Exception | OutOfMemoryError e) {
      problems.handle(e, request, response);
    }
  }

  @PostMapping("/v1/sweeps")
  void sweep(Caller caller, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException, IOException {
    route.serve(caller, request, response, this::parseSweep);
  }

  TaskRoute.Parsed parseExecution(Body body, long startNanos) throws InterruptedException {
    RequestCache.Parsed parsed = cache.parse(body);
    ExecutionRequest execution = parsed.request();
    return new TaskRoute.Parsed(
        execution,
        JobSubject.of(execution, parsed.label()),
        () -> Executions.residentIds(execution),
        Format.ofResults(body.kind() == Body.Kind.SAFETENSORS),
        caller ->
            execution.check()
                ? checks.accept(caller, execution, body.segment(), startNanos)
                : executions.accept(caller, execution, body.segment(), startNanos, parsed.plans()));
  }

  TaskRoute.Parsed parseSweep(Body body) throws InterruptedException {
    SweepParser fields = requests.read(body, () -> new SweepParser(limits));
    SweepRequest sweep = fields.toRequest();
    return new TaskRoute.Parsed(
        sweep.execution(),
        new JobSubject(JobSubject.Kind.SWEEP, fields.label(), null),
        sweep::residentIds,
        Format.OF_REPORTS,
        caller -> sweeps.accept(caller, sweep, body.segment()));
  }
}
