package io.clserve.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The settings of a client. Each starts from its variable in the environment. */
public final class Connection {
  private static final System.Logger LOG = System.getLogger(Connection.class.getPackageName());

  private final Map<String, String> environment;
  private String url;
  private String key;
  private @Nullable Path caFile;
  private Duration retryFor = Duration.ofSeconds(30);
  private Duration outageFor = Duration.ofMinutes(5);
  private Consumer<String> warnings = warning -> LOG.log(System.Logger.Level.WARNING, warning);

  Connection(Map<String, String> environment) {
    this.environment = environment;
    url = variable("CLSERVE_URL").orElse("http://localhost:8080");
    key = variable("CLSERVE_KEY").orElse("");
    caFile = variable("CLSERVE_CA_FILE").map(Path::of).orElse(null);
  }

  /** Sets the server's address, in place of {@code CLSERVE_URL}. */
  public Connection url(String url) {
    this.url = url;
    return this;
  }

  /** Sets the key or token, in place of {@code CLSERVE_KEY}. */
  public Connection key(String key) {
    this.key = key;
    return this;
  }

  /** Sets a PEM file of the authorities to trust, in place of {@code CLSERVE_CA_FILE}. */
  public Connection caFile(Path caFile) {
    this.caFile = caFile;
    return this;
  }

  /**
   * Sets how long a call goes on trying after 429 or 503, and how long a job's server may be away.
   * The defaults are 30 s and 5 minutes.
   */
  public Connection retryFor(Duration retryFor) {
    this.retryFor = retryFor;
    this.outageFor = retryFor;
    return this;
  }

  /** Sets who hears the server's warnings. By default they are logged. */
  public Connection onWarning(Consumer<String> warnings) {
    this.warnings = warnings;
    return this;
  }

  /** Makes the client. Nothing is sent until its first call. */
  public Clserve connect() {
    URI server = address(url);
    if (server.getHost() == null
        || server.getUserInfo() != null
        || !List.of("http", "https").contains(server.getScheme())) {
      throw new IllegalArgumentException(
          "The server's address must look like http://HOST:PORT, with no password in it.");
    }
    if (!key.strip().matches("[!-~]*")) {
      throw new ClserveException(
          "unauthorized", "The key has a space, a line end or a letter beyond ASCII in it.", null);
    }
    var headers = new HashMap<String, String>();
    if (!key.isBlank()) {
      headers.put("Authorization", "Bearer " + key.strip());
    }
    // Its own tasks never block, so they need no hand-over to another thread.
    var http =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(Duration.ofSeconds(10))
            .executor(Runnable::run);
    if (caFile != null) {
      http.sslContext(trusting(caFile));
    }
    proxyFor(server)
        .ifPresent(
            proxy -> {
              http.proxy(
                  ProxySelector.of(
                      InetSocketAddress.createUnresolved(
                          proxy.getHost(), proxy.getPort() < 0 ? 80 : proxy.getPort())));
              if (proxy.getUserInfo() != null) {
                headers.put(
                    "Proxy-Authorization",
                    "Basic "
                        + Base64.getEncoder().encodeToString(proxy.getUserInfo().getBytes(UTF_8)));
              }
            });
    return new Clserve(
        new Transport(
            server.toString().replaceFirst("/+$", ""),
            http.build(),
            headers,
            retryFor,
            outageFor,
            warnings));
  }

  private static URI address(String text) {
    return URI.create(text.contains("://") ? text.strip() : "http://" + text.strip());
  }

  /** Without these variables, the JVM's own proxy settings apply. */
  private Optional<URI> proxyFor(URI server) {
    String host = "." + server.getHost().toLowerCase(Locale.ROOT);
    boolean direct =
        Arrays.stream(variable("no_proxy").orElse("").toLowerCase(Locale.ROOT).split("[,\\s]+"))
            .map(name -> "." + name.replaceFirst("^\\*?\\.", ""))
            .anyMatch(
                name ->
                    name.equals(".*")
                        || host.endsWith(name)
                        || (host + ":" + server.getPort()).endsWith(name));
    return direct
        ? Optional.empty()
        : variable(server.getScheme() + "_proxy")
            .or(() -> variable("all_proxy"))
            .map(Connection::address);
  }

  private Optional<String> variable(String name) {
    return Optional.ofNullable(
            environment.getOrDefault(name, environment.get(name.toUpperCase(Locale.ROOT))))
        .filter(value -> !value.isBlank());
  }

  private static SSLContext trusting(Path caFile) {
    try (InputStream pem = Files.newInputStream(caFile)) {
      KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
      trusted.load(null, null);
      for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        trusted.setCertificateEntry("ca-" + trusted.size(), each);
      }
      var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init(trusted);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, factory.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException("The CA file " + caFile + " cannot be read: " + e, e);
    }
  }
}
