package io.clserve.server.http;

import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import java.security.Principal;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import org.slf4j.spi.LoggingEventBuilder;

/**
 * The one log line of a failed request. It leaves out the problem's detail, which can quote source
 * and data.
 */
final class FailureLog {
  /** Its name is part of a documented setting. */
  private static final Logger LOG = LoggerFactory.getLogger("io.clserve.web.FailureLog");

  private static final Pattern UNSAFE = Pattern.compile("[^\\w/.:@|%~+-]");
  private static final int MAX_CHARS = 128;

  private FailureLog() {}

  /** The cause is given for a fault of ours only. */
  static void answered(
      Problem problem, @Nullable Throwable cause, String id, HttpServletRequest request) {
    Level level = cause != null ? Level.ERROR : problem.status() >= 500 ? Level.WARN : Level.INFO;
    LoggingEventBuilder line =
        about(level, id, request)
            .addKeyValue("status", problem.status())
            .addKeyValue("code", problem.code().toString());
    (cause == null ? line : line.setCause(cause)).log("Request failed");
  }

  /** Most often the caller has hung up. */
  static void brokenOff(Throwable cause, String id, HttpServletRequest request) {
    about(Level.INFO, id, request)
        .addKeyValue(
            "cause",
            cause instanceof Problem problem
                ? problem.code().toString()
                : cause.getClass().getName())
        .log("Answer broken off");
  }

  private static LoggingEventBuilder about(Level level, String id, HttpServletRequest request) {
    LoggingEventBuilder line =
        LOG.atLevel(level)
            .addKeyValue("requestId", id)
            .addKeyValue("method", plain(request.getMethod()))
            .addKeyValue("path", plain(request.getRequestURI()));
    Principal tenant = request.getUserPrincipal();
    return tenant == null ? line : line.addKeyValue("tenant", plain(tenant.getName()));
  }

  /** So that a caller's text can forge neither a field nor a line. A malformed request has none. */
  private static String plain(@Nullable String given) {
    String text = Objects.toString(given, "");
    return UNSAFE.matcher(text.substring(0, Math.min(text.length(), MAX_CHARS))).replaceAll("?");
  }
}
