package io.clserve.server.access;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.security.Principal;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.actuate.autoconfigure.endpoint.web.WebEndpointProperties;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/**
 * Refuses a request that is beyond its caller's rights. It follows the filters that name callers.
 */
@Component
@Order(0)
public final class Rights extends HttpFilter {
  private static final Pattern READ = Pattern.compile("/v1/(me|jobs|functions(/.*)?)");
  private static final Pattern CALL = Pattern.compile("/v1/functions/.*");
  private static final Pattern INFERENCE = Pattern.compile("/v2(/.*)?");
  private static final Pattern JOB = Pattern.compile("/v1/jobs/([^/]+)(/\\w+)?");

  private final transient List<String> operators;
  private final String actuator;

  Rights(Settings settings, WebEndpointProperties endpoints) {
    this.operators = settings.auth().operators();
    this.actuator = endpoints.getBasePath();
  }

  /** The names of the rights that it has. */
  public List<String> of(Identity identity) {
    if (identity.mayOnlyCall()) {
      return List.of("call");
    }
    return isOperator(identity) ? List.of("call", "manage", "operate") : List.of("call", "manage");
  }

  private boolean isOperator(Identity identity) {
    return operators.isEmpty() || operators.contains(identity.getName());
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    // A request with no principal has needed no key.
    Principal principal = request.getUserPrincipal();
    if (principal != null) {
      // Decoded, as the routes see it.
      String path = request.getServletPath() + requireNonNullElse(request.getPathInfo(), "");
      check(Identity.of(principal), request.getMethod(), path);
    }
    chain.doFilter(request, response);
  }

  private void check(Identity identity, String method, String path) {
    if (identity.mayOnlyCall() && !isForCallers(identity, method, path)) {
      throw new Problem(
          Code.FORBIDDEN,
          "This key can only list and call functions, and follow the jobs that it started.");
    }
    if (!isOperator(identity)
        && path.startsWith(actuator)
        && !path.matches("/(v1|v2|cluster)(/.*)?")) {
      throw new Problem(
          Code.FORBIDDEN, "Only the tenants in clserve.auth.operators may read the actuator.");
    }
  }

  private static boolean isForCallers(Identity identity, String method, String path) {
    Matcher job = JOB.matcher(path);
    if (job.matches()) {
      return identity.mayFollow(job.group(1));
    }
    return INFERENCE.matcher(path).matches()
        || switch (method) {
          case "GET", "HEAD" -> READ.matcher(path).matches();
          case "POST" -> CALL.matcher(path).matches();
          default -> false;
        };
  }
}
