package io.clserve.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.formats.JsonOutput;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.catalina.connector.ClientAbortException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.ErrorResponse;
import org.springframework.web.HttpRequestMethodNotSupportedException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** The one place where failures become HTTP answers. */
@RestControllerAdvice
final class Problems {
  private static final Logger LOG = LoggerFactory.getLogger(Problems.class);

  @ExceptionHandler({Exception.class, OutOfMemoryError.class})
  void handle(Throwable failure, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    if (response.isCommitted()) {
      // Breaks the connection, so that half an answer cannot pass for a whole one.
      throw new ClientAbortException(failure);
    }
    if (failure instanceof ErrorResponse spring) {
      spring
          .getHeaders()
          .forEach((name, values) -> values.forEach(value -> response.addHeader(name, value)));
    }
    send(problemOf(failure, request), request, response);
  }

  private static Problem problemOf(Throwable failure, HttpServletRequest request) {
    if (failure instanceof Problem problem) {
      return problem;
    }
    String route = request.getMethod() + " " + Problem.quote(request.getRequestURI());
    if (failure instanceof HttpRequestMethodNotSupportedException wrong) {
      return new Problem(
          Code.METHOD_NOT_ALLOWED,
          "There is no %s. That path takes %s.".formatted(route, wrong.getSupportedHttpMethods()));
    }
    int status = failure instanceof ErrorResponse spring ? spring.getStatusCode().value() : 500;
    if (status == 404) {
      return new Problem(
          Code.ROUTE_NOT_FOUND, "There is no %s. /openapi.yaml lists the routes.".formatted(route));
    }
    if (status == 406) {
      return Problem.notAcceptable(
          "This route answers in application/json, which the Accept header rules out.");
    }
    if (status < 500) {
      return Problem.request(
          "request", String.valueOf(((ErrorResponse) failure).getBody().getDetail()));
    }
    LOG.error("{} failed", route, failure);
    return Problem.internal();
  }

  static void send(Problem problem, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    response.resetBuffer();
    response.setStatus(problem.status());
    response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
    if (problem.status() == 429 || problem.status() == 503) {
      response.setHeader(HttpHeaders.RETRY_AFTER, "1");
    }
    byte[] body = (JsonOutput.MAPPER.writeValueAsString(problem.body()) + "\n").getBytes(UTF_8);
    response.setContentLength(body.length);
    response.getOutputStream().write(body);
  }
}
