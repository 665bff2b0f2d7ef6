package io.clserve.server.access;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import io.clserve.testing.Client;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.Date;
import java.util.Map;

/** An OIDC issuer on loopback. It answers 503 until it is opened. */
final class Issuer implements AutoCloseable {
  private final RSAKey key = newKey();
  private final HttpServer http =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private volatile boolean open;

  Issuer() throws IOException, JOSEException {
    serve(
        "/.well-known/openid-configuration", Map.of("issuer", url(), "jwks_uri", url() + "/keys"));
    serve("/keys", new JWKSet(key).toJSONObject());
    http.start();
  }

  static RSAKey newKey() throws JOSEException {
    return new RSAKeyGenerator(2048).keyID("only").generate();
  }

  private void serve(String path, Object json) {
    byte[] body = Client.JSON.writeValueAsBytes(json);
    http.createContext(
        path,
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(open ? 200 : 503, body.length);
            exchange.getResponseBody().write(body);
          }
        });
  }

  void open() {
    open = true;
  }

  String url() {
    return "http://127.0.0.1:" + http.getAddress().getPort();
  }

  /** The claims of a good token. */
  JWTClaimsSet.Builder claims(String subject) {
    return new JWTClaimsSet.Builder()
        .issuer(url())
        .subject(subject)
        .audience("clserve")
        .expirationTime(Date.from(Instant.now().plusSeconds(3600)));
  }

  String sign(JWTClaimsSet.Builder claims) throws JOSEException {
    return sign(claims, key);
  }

  static String sign(JWTClaimsSet.Builder claims, RSAKey key) throws JOSEException {
    var token =
        new SignedJWT(
            new JWSHeader.Builder(JWSAlgorithm.RS256).keyID(key.getKeyID()).build(),
            claims.build());
    token.sign(new RSASSASigner(key));
    return token.serialize();
  }

  @Override
  public void close() {
    http.stop(0);
  }
}
