package io.clserve.server.http;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.ErrorReportValve;
import org.apache.commons.lang3.StringUtils;
import org.apache.coyote.ActionCode;
import org.apache.coyote.http11.Http11InputBuffer;
import org.apache.tomcat.util.res.StringManager;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.tomcat.TomcatWebServer;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Replaces Tomcat's HTML error page with a problem. Tomcat answers by itself when a request's head
 * is malformed or its body cannot be read.
 */
final class ProblemValve extends ErrorReportValve {
  private static final int MAX_REASON_CHARS = 300;
  private static final String HEAD_TOO_LARGE =
      StringManager.getManager(Http11InputBuffer.class)
          .getString("iib.requestheadertoolarge.error");

  /** Adds a valve for each port. It comes after Spring's own, and so reports first. */
  @Component
  record Setup(ProblemHandler problems) {
    @EventListener
    void install(WebServerInitializedEvent event) {
      Tomcat tomcat = ((TomcatWebServer) event.getWebServer()).getTomcat();
      tomcat.getHost().getPipeline().addValve(new ProblemValve(problems));
    }
  }

  private final ProblemHandler problems;

  private ProblemValve(ProblemHandler problems) {
    this.problems = problems;
  }

  @Override
  protected void report(Request request, Response response, @Nullable Throwable cause) {
    var isOpen = new AtomicBoolean();
    response.getCoyoteResponse().action(ActionCode.IS_IO_ALLOWED, isOpen);
    if (!response.setErrorReported() || !isOpen.get()) {
      return;
    }
    Problem problem = ProblemHandler.recorded(request);
    if (problem == null) {
      problem = problemOf(request, response, cause);
      problems.record(problem, cause, request, response);
    }
    try {
      ProblemHandler.write(problem, request, response);
    } catch (IOException e) {
      FailureLog.brokenOff(e, RequestIds.assign(request, response), request);
    }
  }

  private static Problem problemOf(Request request, Response response, @Nullable Throwable cause) {
    HttpStatus status = HttpStatus.valueOf(response.getStatus());
    String reason =
        requireNonNullElse(
            cause == null ? response.getMessage() : cause.getMessage(), usualReason(status));
    if (reason.equals(HEAD_TOO_LARGE)) {
      return new Problem(
          Code.TOO_LARGE,
          "The request's URL and headers are over the limit. Send less, or raise"
              + " server.max-http-request-header-size.");
    }
    String detail =
        "The HTTP request is refused: %s."
            .formatted(
                StringUtils.abbreviate(StringUtils.stripEnd(reason, ". "), MAX_REASON_CHARS));
    return switch (status) {
      case NOT_FOUND -> ProblemHandler.noRoute(request);
      case METHOD_NOT_ALLOWED -> new Problem(Code.METHOD_NOT_ALLOWED, detail);
      case REQUEST_TIMEOUT -> new Problem(Code.REQUEST_TIMEOUT, detail);
      case REQUESTED_RANGE_NOT_SATISFIABLE -> new Problem(Code.RANGE_NOT_SATISFIABLE, detail);
      case SERVICE_UNAVAILABLE -> new Problem(Code.REPLICA_UNAVAILABLE, detail);
      case INTERNAL_SERVER_ERROR -> Problem.internal();
      default -> Problem.request("request", detail);
    };
  }

  /** For the refusals that Tomcat gives no reason for. */
  private static String usualReason(HttpStatus status) {
    return switch (status) {
      case BAD_REQUEST -> "its Host or Content-Length is missing, repeated or malformed";
      case NOT_IMPLEMENTED -> "its Transfer-Encoding is not 'chunked'";
      default -> status.getReasonPhrase();
    };
  }
}
