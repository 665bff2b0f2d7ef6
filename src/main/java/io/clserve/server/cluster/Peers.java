package io.clserve.server.cluster;

import static java.util.Objects.requireNonNull;

import io.clserve.server.access.Access;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Problem;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.stereotype.Component;

/** The replicas that this one knows, from a list or from DNS, and which of them owns an id. */
@Component
@EnableConfigurationProperties(ClusterSettings.class)
public final class Peers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Peers.class);
  private static final Duration REFRESH = Duration.ofSeconds(1);

  private final ClusterSettings settings;
  private final @Nullable Peer self;
  private volatile Map<String, Peer> othersByTag = Map.of();

  /** While DNS fails, a replica that is not known may still exist. */
  private volatile boolean isStale;

  /** When a replica last left DNS. One may have just before this started. */
  private volatile long lastLeftNanos = System.nanoTime();

  private volatile boolean isClosed;

  Peers(ClusterSettings settings, Settings general, Access access) {
    this.settings = settings;
    if (!settings.isOn()) {
      self = null;
      return;
    }
    settings.requireComplete();
    if (!access.isOpen() && !general.auth().isConfigured()) {
      throw new IllegalArgumentException(
          "A cluster needs clserve.auth.keys, keys-dir or issuer, since each replica would generate"
              + " a different key.");
    }
    Peer own = Peer.parse(settings.self());
    self = own;
    Ids.setHome(own.tag() + HexFormat.of().toHexDigits(Instant.now().getEpochSecond(), 8));
    if (settings.peersDns().isEmpty()) {
      List<Peer> listed = settings.peers().stream().map(Peer::parse).toList();
      if (!listed.contains(own)) {
        throw new IllegalArgumentException(
            "clserve.cluster.peers must list this replica as clserve.cluster.self spells it: "
                + own);
      }
      know(listed.stream());
    } else {
      resolve(own);
      // Spring's scheduler stops when the shutdown starts, and this must last through the drain.
      Thread.ofVirtual().name("peer-discovery").start(() -> follow(own));
    }
  }

  private void follow(Peer own) {
    while (!isClosed) {
      LockSupport.parkNanos(REFRESH.toNanos());
      resolve(own);
    }
  }

  private void resolve(Peer own) {
    try {
      know(
          Arrays.stream(InetAddress.getAllByName(settings.peersDns()))
              .map(address -> Peer.of(own.scheme(), address.getHostAddress(), own.port())));
      isStale = false;
    } catch (UnknownHostException e) {
      if (!isStale) {
        LOG.warn(
            "clserve.cluster.peers-dns does not resolve, so the known peers stay: {}",
            e.getMessage());
      }
      isStale = true;
    }
  }

  private void know(Stream<Peer> all) {
    Map<String, Peer> others =
        all.filter(peer -> !peer.equals(self))
            .distinct()
            .collect(Collectors.toUnmodifiableMap(Peer::tag, peer -> peer));
    if (!others.keySet().containsAll(othersByTag.keySet())) {
      lastLeftNanos = System.nanoTime();
    }
    if (!others.equals(othersByTag)) {
      othersByTag = others;
      LOG.info("Peers: {}", others.values().stream().map(Peer::toString).sorted().toList());
    }
  }

  public boolean isCluster() {
    return self != null;
  }

  Peer self() {
    return requireNonNull(self);
  }

  Collection<Peer> others() {
    return othersByTag.values();
  }

  /** Whether a replica that is not listed may yet come back with its jobs. */
  boolean mayOneRejoin() {
    return System.nanoTime() - lastLeftNanos < settings.rejoinWait().toNanos();
  }

  /** The other replica whose address an id names, if it is listed. */
  Optional<Peer> listedOwnerOf(String id) {
    return Optional.ofNullable(Ids.homeOf(id))
        .map(home -> othersByTag.get(home.substring(0, Peer.TAG_CHARS)));
  }

  /**
   * The other replica that owns a buffer, job or context. Empty when this one can answer: the id is
   * its own, is no cluster's id, or belongs to a replica that is gone.
   */
  public Optional<Peer> ownerOf(String id) {
    String home = Ids.homeOf(id);
    if (self == null || home == null || home.startsWith(self.tag())) {
      return Optional.empty();
    }
    Optional<Peer> owner = listedOwnerOf(id);
    Instant started =
        Instant.ofEpochSecond(HexFormat.fromHexDigitsToLong(home.substring(Peer.TAG_CHARS)));
    if (owner.isEmpty()
        && !settings.peersDns().isEmpty()
        && (isStale
            || Duration.between(started, Instant.now()).abs().compareTo(settings.dnsLag()) < 0)) {
      throw new Problem(
          Code.REPLICA_UNAVAILABLE,
          "DNS does not tell yet whether the replica that holds %s exists. Nothing ran; try again."
              .formatted(id));
    }
    return owner;
  }

  @Override
  public void close() {
    isClosed = true;
  }
}
