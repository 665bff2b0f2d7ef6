package io.clserve.server.web;

import static java.util.Objects.requireNonNull;

import io.clserve.server.http.RequestIds;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.Deadline;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.servlet.ServletRegistration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.MethodParameter;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.support.HttpRequestHandlerServlet;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Gives controllers their {@link Caller}, and executions their servlet. */
@Configuration(proxyBeanMethods = false)
class WebSetup implements WebMvcConfigurer, HandlerMethodArgumentResolver {
  private final Duration queueWait;

  WebSetup(Settings settings) {
    this.queueWait = settings.limits().queueWait();
  }

  @Override
  public void addArgumentResolvers(List<HandlerMethodArgumentResolver> resolvers) {
    resolvers.add(this);
  }

  @Override
  public boolean supportsParameter(MethodParameter parameter) {
    return parameter.getParameterType() == Caller.class;
  }

  @Override
  public Caller resolveArgument(
      MethodParameter parameter,
      @Nullable ModelAndViewContainer container,
      NativeWebRequest request,
      @Nullable WebDataBinderFactory binders) {
    return callerOf(
        requireNonNull(request.getNativeRequest(HttpServletRequest.class)),
        requireNonNull(request.getNativeResponse(HttpServletResponse.class)));
  }

  Caller callerOf(HttpServletRequest request, HttpServletResponse response) {
    return new Caller(
        tenantOf(request.getUserPrincipal()),
        new Deadline(queueWait),
        RequestIds.assign(request, response));
  }

  /**
   * Executions bypass Spring MVC, whose dispatch takes as long as a small kernel's whole trip to a
   * GPU. The servlet finds its handler by name, at the first request.
   */
  @Bean
  @ServletRegistration(name = "executionController", urlMappings = ExecutionController.PATH)
  static HttpRequestHandlerServlet executionServlet() {
    return new HttpRequestHandlerServlet();
  }

  static Tenant tenantOf(@Nullable Principal principal) {
    return principal == null ? Tenant.DEFAULT : new Tenant(principal.getName());
  }
}
