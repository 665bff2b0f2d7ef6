package io.clserve.server.cluster;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpHeaders;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;

/** Admits a request that another replica signed, as the tenant that it names. */
public final class PeerFilter extends HttpFilter {
  private static final String VERIFIED = PeerFilter.class.getName();

  private final transient Signatures signatures;

  public PeerFilter(Signatures signatures) {
    this.signatures = signatures;
  }

  public static boolean isFromPeer(HttpServletRequest request) {
    return request.getAttribute(VERIFIED) != null;
  }

  /** The path and query, as they came. */
  static String target(HttpServletRequest request) {
    String query = request.getQueryString();
    return request.getRequestURI() + (query == null || query.isEmpty() ? "" : "?" + query);
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    String signature = request.getHeader(Signatures.HEADER);
    if (signature != null) {
      Optional<Tenant> tenant = signatures.verify(signature, request.getMethod(), target(request));
      if (tenant.isEmpty()) {
        response.setHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
        throw new Problem(
            Code.UNAUTHORIZED,
            "The %s header was not signed for this request with this cluster's secret."
                .formatted(Signatures.HEADER));
      }
      request.setAttribute(VERIFIED, true);
      SecurityContextHolder.setContext(
          new SecurityContextImpl(
              UsernamePasswordAuthenticationToken.authenticated(
                  tenant.get().name(), null, List.of())));
    }
    chain.doFilter(request, response);
  }
}
