package io.clserve.server.access;

import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Hashes;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.SimpleGrantedAuthority;
import org.springframework.security.oauth2.core.DelegatingOAuth2TokenValidator;
import org.springframework.security.oauth2.jwt.BadJwtException;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.JwtAudienceValidator;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.JwtDecoderInitializationException;
import org.springframework.security.oauth2.jwt.JwtException;
import org.springframework.security.oauth2.jwt.JwtIssuerValidator;
import org.springframework.security.oauth2.jwt.JwtTimestampValidator;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;
import org.springframework.security.oauth2.jwt.SupplierJwtDecoder;
import org.springframework.security.oauth2.server.resource.InvalidBearerTokenException;
import org.springframework.security.oauth2.server.resource.authentication.JwtGrantedAuthoritiesConverter;
import org.springframework.stereotype.Component;

/** Turns a bearer token into its identity: by the keys, or else by the OIDC issuer. */
@Component
public final class Credentials implements AuthenticationManager {
  private static final Logger LOG = LoggerFactory.getLogger(Credentials.class);

  private static final String CALL_SCOPE = "clserve:call";

  private final Access access;
  private final @Nullable JwtDecoder tokens;

  Credentials(Access access, Settings settings) {
    this.access = access;
    String issuer = settings.auth().issuer();
    // Asked at the first token, so that an issuer that is down does not stop the start.
    this.tokens =
        issuer == null
            ? null
            : new SupplierJwtDecoder(() -> decoder(issuer, settings.auth().audience()));
  }

  private static JwtDecoder decoder(String issuer, String audience) {
    NimbusJwtDecoder decoder =
        NimbusJwtDecoder.withIssuerLocation(issuer).validateType(false).build();
    var expiry = new JwtTimestampValidator();
    expiry.setAllowEmptyExpiryClaim(false);
    decoder.setJwtValidator(
        new DelegatingOAuth2TokenValidator<>(
            expiry, new JwtIssuerValidator(issuer), new JwtAudienceValidator(audience)));
    return decoder;
  }

  @Override
  public Authentication authenticate(Authentication presented) {
    String token = String.valueOf(presented.getCredentials());
    Identity identity = access.identityOf(token).orElseGet(() -> subjectOf(token));
    return UsernamePasswordAuthenticationToken.authenticated(identity, null, List.of());
  }

  private Identity subjectOf(String token) {
    if (tokens == null || token.chars().filter(c -> c == '.').count() != 2) {
      throw new InvalidBearerTokenException("The key is not one of this server's.");
    }
    try {
      Jwt jwt = tokens.decode(token);
      String subject = jwt.getSubject();
      if (subject == null) {
        throw new InvalidBearerTokenException("The token has no subject.");
      }
      // No key's tenant can have a slash in its name, so no subject can pass for one.
      var tenant = new Tenant("oidc/" + subject);
      boolean onlyCalls =
          new JwtGrantedAuthoritiesConverter()
              .convert(jwt)
              .contains(new SimpleGrantedAuthority("SCOPE_" + CALL_SCOPE));
      return new Identity(tenant, onlyCalls ? Hashes.of(List.of(tenant.name())) : null);
    } catch (BadJwtException e) {
      throw new InvalidBearerTokenException("The token was refused: " + e.getMessage(), e);
    } catch (JwtException | JwtDecoderInitializationException e) {
      LOG.warn(
          "The OIDC issuer cannot be reached: {}",
          NestedExceptionUtils.getMostSpecificCause(e).toString());
      throw new Problem(
          Code.REPLICA_UNAVAILABLE,
          "The server cannot reach its OIDC issuer to check the token. Nothing ran; try again.");
    }
  }
}
