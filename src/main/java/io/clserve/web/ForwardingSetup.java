package io.clserve.web;

import io.clserve.cluster.Departure;
import io.clserve.cluster.Peers;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** In a cluster, sends a request whose URL names a buffer or job to the replica that owns it. */
@Configuration(proxyBeanMethods = false)
class ForwardingSetup implements WebMvcConfigurer, HandlerInterceptor {
  private final Peers peers;
  private final Replicas replicas;
  private final Departure departure;
  private final Limits limits;

  ForwardingSetup(Peers peers, Replicas replicas, Departure departure, Settings settings) {
    this.peers = peers;
    this.replicas = replicas;
    this.departure = departure;
    this.limits = settings.limits();
  }

  @Override
  public void addInterceptors(InterceptorRegistry registry) {
    if (peers.isCluster()) {
      // After the drain's, so that a shutdown waits for forwards too.
      registry.addInterceptor(this).addPathPatterns("/v1/**").order(Ordered.LOWEST_PRECEDENCE);
    }
  }

  @Override
  public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
      throws IOException {
    if (departure.isUnderway()) {
      // A Kubernetes Service balances connections, so a client must open a new one to move on.
      response.setHeader(HttpHeaders.CONNECTION, "close");
    }
    return !replicas.forward(
        WebSetup.tenantOf(request.getUserPrincipal()), idIn(request), null, request, response);
  }

  private @Nullable String idIn(HttpServletRequest request) {
    String route =
        String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE));
    if (route.equals("/v1/buffers") && request.getMethod().equals("POST")) {
      return QueryString.of(request).selector(limits).id();
    }
    return (route.startsWith("/v1/buffers/") || route.startsWith("/v1/jobs/"))
            && request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE)
                instanceof Map<?, ?> variables
        ? (String) variables.get("id")
        : null;
  }
}
