package io.clserve.server.web;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.access.Access;
import io.clserve.server.access.Credentials;
import io.clserve.server.cluster.PeerFilter;
import io.clserve.server.cluster.Peers;
import io.clserve.server.cluster.Signatures;
import io.clserve.server.http.ProblemHandler;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpHeaders;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.oauth2.server.resource.InvalidBearerTokenException;
import org.springframework.security.oauth2.server.resource.web.authentication.BearerTokenAuthenticationFilter;
import org.springframework.security.web.AuthenticationEntryPoint;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.firewall.RequestRejectedHandler;
import org.springframework.web.cors.CorsConfiguration;

/**
 * Requires a key or token for all but health, the contract and the pages, unless the server is open
 * on loopback.
 */
@Configuration(proxyBeanMethods = false)
class SecuritySetup {
  private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+)\\s*");
  private static final Pattern PUBLIC =
      Pattern.compile(
          "/actuator/health(/liveness|/readiness)?|/v2/health/(live|ready)|" + Pages.PATHS);

  @Bean
  SecurityFilterChain chain(
      HttpSecurity http,
      Access access,
      Credentials credentials,
      Peers peers,
      Signatures signatures,
      ProblemHandler problems,
      Settings settings,
      Environment environment) {
    if (peers.isCluster()) {
      http.addFilterBefore(new PeerFilter(signatures), BearerTokenAuthenticationFilter.class);
    }
    Predicate<HttpServletRequest> isFree =
        request ->
            (access.isOpen() && !access.isWarmUp(request))
                || PUBLIC.matcher(request.getRequestURI()).matches()
                || isOnManagementPort(request, environment);
    AuthenticationEntryPoint refuse =
        (request, response, failure) -> {
          response.setHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
          String why =
              failure instanceof InvalidBearerTokenException
                  ? failure.getMessage()
                  : "This server needs a key.";
          problems.handle(
              new Problem(
                  Code.UNAUTHORIZED, why + " Send a valid one as 'Authorization: Bearer KEY'."),
              request,
              response);
        };
    return http.csrf(AbstractHttpConfigurer::disable)
        .logout(AbstractHttpConfigurer::disable)
        .requestCache(AbstractHttpConfigurer::disable)
        .sessionManagement(
            sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
        .cors(
            cors -> {
              if (settings.auth().allowedOrigins().isEmpty()) {
                cors.disable();
              } else {
                cors.configurationSource(_ -> crossOrigin(settings));
              }
            })
        .authorizeHttpRequests(
            requests ->
                requests.requestMatchers(isFree::test).permitAll().anyRequest().authenticated())
        .oauth2ResourceServer(
            server ->
                server
                    .authenticationManagerResolver(_ -> credentials)
                    .bearerTokenResolver(request -> isFree.test(request) ? null : bearer(request))
                    .authenticationEntryPoint(refuse))
        .exceptionHandling(handling -> handling.authenticationEntryPoint(refuse))
        .build();
  }

  @Bean
  RequestRejectedHandler rejected(ProblemHandler problems) {
    return (request, response, _) ->
        problems.handle(
            Problem.request(
                "path", "The request's path or headers hold characters that no route takes."),
            request,
            response);
  }

  private static boolean isOnManagementPort(HttpServletRequest request, Environment environment) {
    if (!request.getRequestURI().startsWith("/actuator")) {
      return false;
    }
    String port = Integer.toString(request.getLocalPort());
    return port.equals(environment.getProperty("local.management.port"))
        && !port.equals(environment.getProperty("local.server.port"));
  }

  private static @Nullable String bearer(HttpServletRequest request) {
    Matcher header =
        BEARER.matcher(requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), ""));
    return header.matches() ? header.group(1) : null;
  }

  private static CorsConfiguration crossOrigin(Settings settings) {
    var cors = new CorsConfiguration();
    cors.setAllowedOrigins(settings.auth().allowedOrigins());
    cors.addAllowedMethod(CorsConfiguration.ALL);
    cors.addAllowedHeader(CorsConfiguration.ALL);
    cors.addExposedHeader(CorsConfiguration.ALL);
    return cors;
  }
}
