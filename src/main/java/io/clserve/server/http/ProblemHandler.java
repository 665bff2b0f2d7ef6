package io.clserve.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.server.access.Identity;
import io.clserve.server.formats.JsonOutput;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import org.apache.catalina.connector.ClientAbortException;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.ErrorResponse;
import org.springframework.web.HttpRequestMethodNotSupportedException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** The one place where failures become HTTP answers. */
@RestControllerAdvice
public final class ProblemHandler {
  private static final String RECORDED = ProblemHandler.class.getName();

  private final ApplicationEventPublisher events;

  ProblemHandler(ApplicationEventPublisher events) {
    this.events = events;
  }

  @ExceptionHandler({Exception.class, OutOfMemoryError.class})
  public void handle(Throwable failure, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    if (failure instanceof Problem problem
        && request.getAttribute(RequestDispatcher.ERROR_EXCEPTION) != null) {
      // After a failed read, Tomcat lets only the ProblemValve write the answer.
      record(problem, null, request, response);
      return;
    }
    if (response.isCommitted() || failure instanceof HangUpWatcher.ClientHungUp) {
      FailureLog.brokenOff(failure, RequestIds.assign(request, response), request);
      // Breaks the connection, so that half an answer cannot pass for a whole one.
      throw new ClientAbortException(failure);
    }
    if (failure instanceof ErrorResponse spring) {
      spring
          .getHeaders()
          .forEach((name, values) -> values.forEach(value -> response.addHeader(name, value)));
    }
    Problem problem = problemOf(failure, request);
    record(problem, failure, request, response);
    write(problem, request, response);
  }

  /** Logs and counts a refusal. */
  void record(
      Problem problem,
      @Nullable Throwable cause,
      HttpServletRequest request,
      HttpServletResponse response) {
    String id = RequestIds.assign(request, response);
    if (!Identity.of(request.getUserPrincipal()).tenant().equals(Tenant.WARM_UP)) {
      FailureLog.answered(
          problem, problem.code() == Code.INTERNAL_ERROR ? cause : null, id, request);
      events.publishEvent(new RequestFailed(problem.code()));
    }
    request.setAttribute(RECORDED, problem);
  }

  static @Nullable Problem recorded(HttpServletRequest request) {
    return (Problem) request.getAttribute(RECORDED);
  }

  static void write(Problem problem, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    String id = RequestIds.assign(request, response);
    response.resetBuffer();
    // The Open Inference Protocol has errors of its own shape, and knows no 422.
    boolean isInference = (request.getRequestURI() + "/").startsWith("/v2/");
    response.setStatus(isInference && problem.status() == 422 ? 400 : problem.status());
    response.setContentType(
        isInference ? MediaType.APPLICATION_JSON_VALUE : MediaType.APPLICATION_PROBLEM_JSON_VALUE);
    if (problem.status() == 429 || problem.status() == 503) {
      response.setHeader(HttpHeaders.RETRY_AFTER, "1");
    }
    Object json =
        isInference ? Map.of("error", problem.detail()) : problem.with("requestId", id).body();
    byte[] body = (JsonOutput.MAPPER.writeValueAsString(json) + "\n").getBytes(UTF_8);
    response.setContentLength(body.length);
    response.getOutputStream().write(body);
  }

  private static Problem problemOf(Throwable failure, HttpServletRequest request) {
    if (failure instanceof Problem problem) {
      return problem;
    }

    if (failure instanceof HttpRequestMethodNotSupportedException wrong) {
      return new Problem(
          Code.METHOD_NOT_ALLOWED,
          "There is no %s. That path takes %s."
              .formatted(route(request), wrong.getSupportedHttpMethods()));
    }
    int status = failure instanceof ErrorResponse spring ? spring.getStatusCode().value() : 500;
    if (status == 404) {
      return noRoute(request);
    }
    if (status == 406) {
      return Problem.notAcceptable(
          "The Accept header rules out the type that this route answers in. Leave it out.");
    }
    if (status < 500) {
      return Problem.request(
          "request", String.valueOf(((ErrorResponse) failure).getBody().getDetail()));
    }
    return Problem.internal();
  }

  static Problem noRoute(HttpServletRequest request) {
    return new Problem(
        Code.ROUTE_NOT_FOUND,
        "There is no %s. /openapi.yaml lists the routes.".formatted(route(request)));
  }

  private static String route(HttpServletRequest request) {
    return request.getMethod() + " " + Problem.quote(String.valueOf(request.getRequestURI()));
  }
}
