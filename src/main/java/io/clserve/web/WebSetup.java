package io.clserve.web;

import static java.util.Objects.requireNonNull;

import io.clserve.cluster.Departure;
import io.clserve.model.Tenant;
import io.clserve.pool.Caller;
import io.clserve.pool.Drain;
import io.clserve.settings.Settings;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.MethodParameter;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/**
 * Gives controllers their {@link Caller}, and has the shutdown wait for requests that bring work.
 */
@Configuration(proxyBeanMethods = false)
class WebSetup implements WebMvcConfigurer, HandlerMethodArgumentResolver, HandlerInterceptor {
  private final Duration patience;
  private final Drain drain;

  WebSetup(Settings settings, Drain drain) {
    this.patience = settings.limits().queueWait();
    this.drain = drain;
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
        tenantOf(request.getUserPrincipal()), patience, RequestIds.assign(request, response));
  }

  /** The controller is fetched late, because it waits for the devices to be found. */
  @Bean
  ServletRegistrationBean<ExecutionServlet> executionServlet(
      ObjectProvider<ExecutionController> controller, Problems problems, Departure departure) {
    return new ServletRegistrationBean<>(
        new ExecutionServlet(
            SingletonSupplier.of(() -> controller.getObject()), this, problems, drain, departure),
        ExecutionServlet.PATH);
  }

  static Tenant tenantOf(@Nullable Principal principal) {
    return principal == null ? Tenant.DEFAULT : new Tenant(principal.getName());
  }

  @Override
  public void addInterceptors(InterceptorRegistry registry) {
    registry.addInterceptor(this).addPathPatterns("/v1/**");
  }

  @Override
  public boolean preHandle(
      HttpServletRequest request, HttpServletResponse response, Object handler) {
    // Reads go on during the drain, so that results can still be fetched.
    if (request.getMethod().equals("POST") || request.getMethod().equals("PUT")) {
      drain.enter();
    } else {
      drain.extend();
    }
    return true;
  }

  @Override
  public void afterCompletion(
      HttpServletRequest request,
      HttpServletResponse response,
      Object handler,
      @Nullable Exception failure) {
    drain.leave();
  }
}
