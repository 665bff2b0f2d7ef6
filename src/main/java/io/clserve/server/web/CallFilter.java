package io.clserve.server.web;

import io.clserve.server.http.ProblemHandler;
import io.clserve.server.pool.Caller;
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
import org.springframework.web.filter.ServerHttpObservationFilter;

/**
 * Takes calls of functions past Spring MVC, as executions are. It is the last filter, and no
 * servlet, because the other methods of the same paths stay with Spring MVC.
 */
@Component
@FilterRegistration(urlPatterns = {"/v1/functions/*", "/v2/models/*"})
final class CallFilter extends HttpFilter {
  private static final String MODEL = "(?<name>[\\w@~-][\\w@~.-]*)(?:/versions/(?<version>\\d+))?";
  private static final Pattern CALL = Pattern.compile("/v1/functions/" + MODEL);
  private static final Pattern INFERENCE = Pattern.compile("/v2/models/" + MODEL + "/infer");

  private final transient WebSetup callers;
  private final transient ProblemHandler problems;
  private final transient Supplier<FunctionController> functions;
  private final transient Supplier<InferenceController> models;

  /** The controllers are fetched late, because they wait for the devices to be found. */
  CallFilter(
      WebSetup callers,
      ProblemHandler problems,
      ObjectProvider<FunctionController> functions,
      ObjectProvider<InferenceController> models) {
    this.callers = callers;
    this.problems = problems;
    this.functions = SingletonSupplier.of(() -> functions.getObject());
    this.models = SingletonSupplier.of(() -> models.getObject());
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    boolean isCall = request.getRequestURI().startsWith("/v1/");
    Matcher route = (isCall ? CALL : INFERENCE).matcher(request.getRequestURI());
    if (!request.getMethod().equals("POST") || !route.matches()) {
      chain.doFilter(request, response);
      return;
    }
    String name = route.group("name");
    String version = route.group("version");
    try {
      Caller caller = callers.callerOf(request, response);
      if (isCall) {
        observeAs(
            version == null ? FunctionController.FUNCTION : FunctionController.VERSION, request);
        functions.get().call(caller, name, version, request, response);
      } else {
        observeAs(
            version == null ? InferenceController.INFER : InferenceController.INFER_VERSION,
            request);
        models.get().infer(caller, name, version, request, response);
      }
    } catch (Exception | OutOfMemoryError e) {
      problems.handle(e, request, response);
    }
  }

  static void observeAs(String pattern, HttpServletRequest request) {
    ServerHttpObservationFilter.findObservationContext(request)
        .ifPresent(observed -> observed.setPathPattern(pattern));
  }
}
