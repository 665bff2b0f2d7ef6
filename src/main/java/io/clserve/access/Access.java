package io.clserve.access;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.clserve.formats.Texts;
import io.clserve.model.Hashes;
import io.clserve.model.Ids;
import io.clserve.model.Tenant;
import io.clserve.settings.Settings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** How this server is reached, and the keys that name its tenants. */
@Component
public final class Access {
  private static final Logger LOG = LoggerFactory.getLogger(Access.class);
  private static final Pattern KEY = Pattern.compile("[A-Za-z0-9._~+/=!#$%&*:;<>?@^|-]+");

  private record Key(Tenant tenant, String hash) {}

  private final Settings.Auth auth;
  private final @Nullable String generatedKey;
  private final boolean open;
  private volatile List<Key> keys;

  Access(Settings settings, Environment environment) throws IOException {
    auth = settings.auth();
    boolean configured = !auth.keys().isEmpty() || auth.keysDir() != null || auth.issuer() != null;
    String address = environment.getProperty("server.address", "");
    open = !configured && !address.isEmpty() && InetAddress.getByName(address).isLoopbackAddress();
    generatedKey = configured || open ? null : Ids.randomHex(24);
    keys = readKeys();
    if (generatedKey != null) {
      LOG.warn("Listening beyond loopback with no key set, so this run's key is: {}", generatedKey);
    }
  }

  /** Whether callers need no key. That is only ever so on loopback. */
  public boolean isOpen() {
    return open;
  }

  /**
   * The tenant whose key this is. Every key's hash is compared in full, so the time tells nothing.
   */
  Optional<Tenant> tenantOf(String key) {
    byte[] hash = Hashes.of(List.of(key)).getBytes(US_ASCII);
    Tenant found = null;
    for (Key known : keys) {
      if (MessageDigest.isEqual(known.hash.getBytes(US_ASCII), hash)) {
        found = known.tenant;
      }
    }
    return Optional.ofNullable(found);
  }

  /** Follows a mounted folder of keys as it changes. */
  @Scheduled(fixedDelay = 2000)
  void reload() {
    try {
      if (auth.keysDir() != null) {
        keys = readKeys();
      }
    } catch (IOException | IllegalArgumentException e) {
      LOG.warn(
          "The keys in {} cannot be read, so the earlier ones stay: {}",
          auth.keysDir(),
          e.getMessage());
    }
  }

  private List<Key> readKeys() throws IOException {
    var byHash = new HashMap<String, Key>();
    auth.keys().forEach((tenant, own) -> add(byHash, tenant, own));
    if (generatedKey != null) {
      add(byHash, Tenant.DEFAULT.name(), List.of(generatedKey));
    }
    if (auth.keysDir() != null) {
      // Kubernetes keeps its own entries in a mounted Secret, under names that start with a dot.
      try (DirectoryStream<Path> files =
          Files.newDirectoryStream(
              auth.keysDir(),
              file ->
                  Files.isRegularFile(file) && !file.getFileName().toString().startsWith("."))) {
        for (Path file : files) {
          add(
              byHash,
              file.getFileName().toString(),
              Texts.decode(MemorySegment.ofArray(Files.readAllBytes(file)))
                  .lines()
                  .filter(line -> !line.isBlank())
                  .toList());
        }
      }
    }
    return List.copyOf(byHash.values());
  }

  private static void add(Map<String, Key> byHash, String tenant, List<String> own) {
    if (own.isEmpty()) {
      throw new IllegalArgumentException("Tenant '%s' has an empty key".formatted(tenant));
    }
    for (String key : own) {
      if (!KEY.matcher(key.strip()).matches()) {
        throw new IllegalArgumentException(
            "A key of tenant '%s' is empty, or has spaces, quotes or letters beyond ASCII"
                .formatted(tenant));
      }
      String hash = Hashes.of(List.of(key.strip()));
      Key other = byHash.put(hash, new Key(new Tenant(tenant), hash));
      if (other != null && !other.tenant.name().equals(tenant)) {
        throw new IllegalArgumentException(
            "Tenants '%s' and '%s' have the same key".formatted(tenant, other.tenant.name()));
      }
    }
  }
}
