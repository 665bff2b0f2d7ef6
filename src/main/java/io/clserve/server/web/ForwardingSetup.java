package io.clserve.server.web;

import static java.util.Objects.requireNonNull;

import io.clserve.server.cluster.PeerJobs;
import io.clserve.server.cluster.Peers;
import io.clserve.server.cluster.ReplicaRouter;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/**
 * In a cluster, sends a request whose URL names a buffer, job or context to the replica that owns
 * it.
 */
@Component
record ForwardingSetup(Peers peers, ReplicaRouter router, PeerJobs jobs)
    implements WebMvcConfigurer, HandlerInterceptor {

  @Override
  public void addInterceptors(InterceptorRegistry registry) {
    if (peers.isCluster()) {

      registry.addInterceptor(this).addPathPatterns("/v1/**");
    }
  }

  @Override
  public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
      throws InterruptedException, IOException {

    Tenant tenant = WebSetup.tenantOf(request.getUserPrincipal());
    String route =
        String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE));

    String id =
        request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE)
                instanceof Map<?, ?> variables
            ? (String) variables.get("id")
            : null;
    if (route.startsWith("/v1/jobs/")) {
      return !jobs.forward(tenant, requireNonNull(id), request, response);
    }
    if (route.equals("/v1/buffers") && request.getMethod().equals("POST")) {
      return !router.forward(
          tenant, QueryString.of(request).selector().id(), null, request, response);
    }
    return !(route.startsWith("/v1/buffers/") || route.startsWith("/v1/contexts/"))
        || !router.forward(tenant, id, null, request, response);
  }
}
