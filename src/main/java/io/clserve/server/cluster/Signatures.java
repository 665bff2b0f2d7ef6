package io.clserve.server.cluster;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.shared.model.Tenant;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.stereotype.Component;

/**
 * Proves that a request comes from a replica, on behalf of a tenant. Neither the secret nor the
 * tenant's key travels, and a proof fits only one route of one replica, for a short time.
 */
@Component
public record Signatures(ClusterSettings settings, Peers peers) {
  public static final String HEADER = "Clserve-Peer";

  private static final String ALGORITHM = "HmacSHA256";
  private static final Duration MAX_SKEW = Duration.ofMinutes(5);
  private static final Pattern FORM =
      Pattern.compile("(\\d{1,12})\\.((?:[0-9a-f]{2})++)\\.[0-9a-f]{64}");

  String sign(Peer to, Tenant tenant, String method, String target) {
    return sign(to, tenant, method, target, Instant.now().getEpochSecond());
  }

  /** The tenant that the header names, if a replica signed it for this very request. */
  public Optional<Tenant> verify(String header, String method, String target) {
    Matcher parts = FORM.matcher(header);
    if (!parts.matches()) {
      return Optional.empty();
    }
    long second = Long.parseLong(parts.group(1));
    var tenant = new Tenant(new String(HexFormat.of().parseHex(parts.group(2)), UTF_8));
    String expected = sign(peers.self(), tenant, method, target, second);
    return MessageDigest.isEqual(expected.getBytes(US_ASCII), header.getBytes(US_ASCII))
            && Math.abs(Instant.now().getEpochSecond() - second) <= MAX_SKEW.toSeconds()
        ? Optional.of(tenant)
        : Optional.empty();
  }

  private String sign(Peer to, Tenant tenant, String method, String target, long second) {
    String claim = second + "." + HexFormat.of().formatHex(tenant.name().getBytes(UTF_8));
    try {
      var mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(settings.secret().strip().getBytes(UTF_8), ALGORITHM));
      String signed = String.join("\n", claim, to.tag(), method, target);
      return claim + "." + HexFormat.of().formatHex(mac.doFinal(signed.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
