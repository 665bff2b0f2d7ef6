package io.clserve.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.formats.JsonOutput;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.catalina.connector.ClientAbortException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.ErrorResponse;
import org.springframework.web.HttpRequestMethodNotSupportedException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** The one place where failures become HTTP answers. */
@RestControllerAdvice
final class Problems {
  /** The request attribute that holds the code of the problem that was sent. */
  static final String SENT_CODE = Problems.class.getName() + ".code";

  @ExceptionHandler({Exception.class, OutOfMemoryError.class})
  void handle(Throwable failure, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    if (response.isCommitted()) {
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
    send(problem, problem.code() == Code.INTERNAL_ERROR ? failure : null, request, response);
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
    return request.getMethod() + " " + Problem.quote(request.getRequestURI());
  }

  static void send(Problem problem, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    send(problem, null, request, response);
  }

  private static void send(
      Problem problem,
      @Nullable Throwable cause,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException {
    String id = RequestIds.assign(request, response);
    FailureLog.answered(problem, cause, id, request);
    request.setAttribute(SENT_CODE, problem.code());
    response.resetBuffer();
    response.setStatus(problem.status());
    response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
    if (problem.status() == 429 || problem.status() == 503) {
      response.setHeader(HttpHeaders.RETRY_AFTER, "1");
    }
    byte[] body =
        (JsonOutput.MAPPER.writeValueAsString(problem.with("requestId", id).body()) + "\n")
            .getBytes(UTF_8);
    response.setContentLength(body.length);
    response.getOutputStream().write(body);
  }
}
