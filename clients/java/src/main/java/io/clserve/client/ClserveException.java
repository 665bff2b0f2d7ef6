package io.clserve.client;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A call that failed. Its message has every diagnostic and finding, with its line and a caret.
 *
 * <p>Beside the server's codes there are {@code unreachable} (nothing ran), {@code
 * outcome-unknown}, {@code bad-answer} (not from clserve) and {@code interrupted}.
 */
public final class ClserveException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final JsonNode problem;

  ClserveException(String code, String detail, @Nullable Throwable cause) {
    super(detail, cause);
    problem = Json.MAPPER.createObjectNode().put("code", code).put("detail", detail);
  }

  /** The server's problem with a request, whose sources are quoted. */
  ClserveException(JsonNode problem, @Nullable Request<?> request) {
    super(ProblemText.of(problem, request));
    this.problem = problem;
  }

  /** Returns the stable code, such as {@code build-failed}. */
  public String code() {
    return problem.path("code").asString();
  }

  /** Returns the HTTP status, or 0 if clserve did not answer. */
  public int status() {
    return problem.path("status").asInt(0);
  }

  /** Returns the compiler's messages. */
  public List<Diagnostic> diagnostics() {
    return Json.list(problem.path("diagnostics"), Diagnostic.class);
  }

  /** Returns what a check had found before it failed. */
  public List<Finding> findings() {
    return Json.list(problem.path("findings"), Finding.class);
  }

  /**
   * Returns all of the server's answer, such as {@code detail}, {@code log} and {@code requestId}.
   */
  public Map<String, Object> problem() {
    return Json.fields(problem);
  }

  ClserveException quoting(@Nullable Request<?> request) {
    return status() == 0 ? this : new ClserveException(problem, request);
  }
}
