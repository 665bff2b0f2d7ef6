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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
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
  private List<String> faults = new ArrayList<>();

  Access(Settings settings, Environment environment) throws IOException {
    auth = settings.auth();
    boolean configured = !auth.keys().isEmpty() || auth.keysDir() != null || auth.issuer() != null;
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
    var owners = new HashMap<String, Set<String>>();
    auth.keys().forEach((tenant, own) -> add(owners, tenant, own, found));
    if (generatedKey != null) {
      add(owners, Tenant.DEFAULT.name(), List.of(generatedKey), found);
    }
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
        (hash, tenants) -> {
          if (tenants.size() == 1) {
            sound.add(new Key(new Tenant(tenants.iterator().next()), hash));
          } else {
            found.add("Tenants '%s' have the same key".formatted(String.join("' and '", tenants)));
          }
        });
    return List.copyOf(sound);
  }

  private static void add(
      Map<String, Set<String>> owners, String tenant, List<String> own, List<String> found) {
    if (own.isEmpty()) {
      found.add("Tenant '%s' has an empty key".formatted(tenant));
    }
    for (String key : own) {
      if (KEY.matcher(key.strip()).matches()) {
        owners.computeIfAbsent(Hashes.of(List.of(key.strip())), _ -> new TreeSet<>()).add(tenant);
      } else {
        found.add(
            "A key of tenant '%s' is empty, or has spaces, quotes or letters beyond ASCII"
                .formatted(tenant));
      }
    }
  }
}
