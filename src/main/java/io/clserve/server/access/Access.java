package io.clserve.server.access;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.clserve.server.formats.Texts;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Hashes;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpHeaders;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** How this server is reached, and the keys that name its tenants. */
@Component
public final class Access {
  private static final Logger LOG = LoggerFactory.getLogger(Access.class);
  private static final Pattern KEY = Pattern.compile("[A-Za-z0-9._~+/=!#$%&*:;<>?@^|-]+");

  /** What goes before a call key in a file of keys. */
  private static final String CALL = "call ";

  private record Key(Identity identity, String hash) {}

  private final Settings.Auth auth;
  private final @Nullable String generatedKey;
  private final String warmUpKey = Ids.randomHex(24);
  private final boolean open;
  private volatile List<Key> keys;
  private List<String> faults = new ArrayList<>();

  Access(Settings settings, Environment environment) throws IOException {
    auth = settings.auth();
    boolean configured = auth.isConfigured();
    String address = environment.getProperty("server.address", "");
    open = !configured && !address.isEmpty() && InetAddress.getByName(address).isLoopbackAddress();
    generatedKey = configured || open ? null : Ids.randomHex(24);
    keys = readKeys(faults);
    if (!faults.isEmpty()) {
      throw new IllegalArgumentException(String.join(". ", faults));
    }
    if (generatedKey != null) {
      LOG.warn("Listening beyond loopback with no key set, so this run's key is: {}", generatedKey);
    }
  }

  /** Whether callers need no key. That is only ever so on loopback. */
  public boolean isOpen() {
    return open;
  }

  /** The Authorization header of the server's own calls, which even an open server reads. */
  public String warmUpAuthorization() {
    return "Bearer " + warmUpKey;
  }

  public boolean isWarmUp(HttpServletRequest request) {
    String given = request.getHeader(HttpHeaders.AUTHORIZATION);
    return given != null
        && MessageDigest.isEqual(
            given.getBytes(US_ASCII), warmUpAuthorization().getBytes(US_ASCII));
  }

  /** Whose key this is. Every key's hash is compared in full, so the time tells nothing. */
  Optional<Identity> identityOf(String key) {
    byte[] hash = Hashes.of(List.of(key)).getBytes(US_ASCII);
    Identity found = null;
    for (Key known : keys) {
      if (MessageDigest.isEqual(known.hash.getBytes(US_ASCII), hash)) {
        found = known.identity;
      }
    }
    return Optional.ofNullable(found);
  }

  /**
   * Follows a mounted folder of keys as it changes. A faulty key is left out, so that it cannot
   * hold up the removal of another.
   */
  @Scheduled(fixedDelay = 2000)
  void reload() {
    if (auth.keysDir() == null) {
      return;
    }
    var found = new ArrayList<String>();
    try {
      keys = readKeys(found);
    } catch (IOException e) {
      found.add("The folder cannot be read, so the earlier keys stay: " + e);
    }
    found.stream()
        .filter(fault -> !faults.contains(fault))
        .forEach(fault -> LOG.warn("In {}: {}", auth.keysDir(), fault));
    faults = found;
  }

  private List<Key> readKeys(List<String> found) throws IOException {
    var owners = new HashMap<String, Set<Identity>>();
    auth.keys().forEach((tenant, own) -> add(owners, tenant, own, found));
    auth.callKeys()
        .forEach(
            (tenant, own) ->
                add(owners, tenant, own.stream().map(key -> CALL + key).toList(), found));
    if (generatedKey != null) {
      add(owners, Tenant.DEFAULT.name(), List.of(generatedKey), found);
    }
    add(owners, Tenant.WARM_UP.name(), List.of(warmUpKey), found);
    if (auth.keysDir() != null) {
      // Kubernetes keeps its own entries in a mounted Secret, under names that start with a dot.
      try (DirectoryStream<Path> files =
          Files.newDirectoryStream(
              auth.keysDir(),
              file ->
                  Files.isRegularFile(file) && !file.getFileName().toString().startsWith("."))) {
        for (Path file : files) {
          String tenant = file.getFileName().toString();
          try {
            String text = Texts.decode(MemorySegment.ofArray(Files.readAllBytes(file)));
            add(owners, tenant, text.lines().filter(line -> !line.isBlank()).toList(), found);
          } catch (IOException e) {
            found.add("The keys of tenant '%s' cannot be read: %s".formatted(tenant, e));
          }
        }
      }
    }
    var sound = new ArrayList<Key>();
    owners.forEach(
        (hash, identities) -> {
          List<String> tenants =
              identities.stream().map(Identity::getName).distinct().sorted().toList();
          if (identities.size() == 1) {
            sound.add(new Key(identities.iterator().next(), hash));
          } else if (tenants.size() == 1) {
            found.add(
                "Tenant '%s' has one key both as a key and as a call key"
                    .formatted(tenants.getFirst()));
          } else {
            found.add("Tenants '%s' have the same key".formatted(String.join("' and '", tenants)));
          }
        });
    return List.copyOf(sound);
  }

  private static void add(
      Map<String, Set<Identity>> owners, String tenant, List<String> own, List<String> found) {
    if (own.isEmpty()) {
      found.add("Tenant '%s' has an empty key".formatted(tenant));
    }
    for (String line : own) {
      boolean onlyCalls = line.stripLeading().startsWith(CALL);
      String key = line.stripLeading().substring(onlyCalls ? CALL.length() : 0).strip();
      if (KEY.matcher(key).matches()) {
        String hash = Hashes.of(List.of(key));
        owners
            .computeIfAbsent(hash, _ -> new HashSet<>())
            .add(new Identity(new Tenant(tenant), onlyCalls ? hash : null));
      } else {
        found.add(
            "A key of tenant '%s' is empty, or has spaces, quotes or letters beyond ASCII"
                .formatted(tenant));
      }
    }
  }
}
