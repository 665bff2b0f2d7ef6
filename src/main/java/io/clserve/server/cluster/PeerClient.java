package io.clserve.server.cluster;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.io.IOException;
import java.net.ProxySelector;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.impl.io.MonitoringResponseOutOfOrderStrategy;
import org.apache.hc.core5.http.io.SocketConfig;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Sends calls to peers. An answer may rightly take an hour, so a call has no time limit. Instead, a
 * peer that keeps one waiting is pinged, and its calls are broken off when it stays silent.
 */
@Component
public final class PeerClient implements AutoCloseable {
  public static final String PING = "/cluster/ping";

  private static final Logger LOG = LoggerFactory.getLogger(PeerClient.class);
  private static final Duration PING_EVERY = Duration.ofSeconds(1);
  private static final long REFUSAL_CHECK_BYTES = 16 << 20;

  private final Peers peers;
  private final Signatures signatures;
  private final Duration timeout;
  private final @Nullable CloseableHttpClient http;
  private final Set<Exchange> open = ConcurrentHashMap.newKeySet();
  private final Set<Peer> pinged = ConcurrentHashMap.newKeySet();
  private final Set<Peer> silent = ConcurrentHashMap.newKeySet();
  private volatile boolean isClosed;

  PeerClient(Peers peers, Signatures signatures, ClusterSettings settings) {
    this.peers = peers;
    this.signatures = signatures;
    this.timeout = settings.timeout();
    this.http = peers.isCluster() ? newClient() : null;
    if (http != null) {
      Thread.ofVirtual().name("peer-watch").start(this::watch);
    }
  }

  /** A blocking client, so that only a request's own thread ever reads its body. */
  private static CloseableHttpClient newClient() {
    return HttpClients.custom()
        .setConnectionManager(
            PoolingHttpClientConnectionManagerBuilder.create()
                // Each call serves a request, and the web server bounds those.
                .setMaxConnTotal(Integer.MAX_VALUE)
                .setMaxConnPerRoute(Integer.MAX_VALUE)
                .setDefaultSocketConfig(
                    SocketConfig.custom()
                        .setSoTimeout(Timeout.DISABLED)
                        .setSoKeepAlive(true)
                        .build())
                // Costs a millisecond. Sending on a dead connection would leave the outcome
                // unknown.
                .setDefaultConnectionConfig(
                    ConnectionConfig.custom()
                        .setValidateAfterInactivity(TimeValue.ZERO_MILLISECONDS)
                        .build())
                // Notices a peer that refuses a large body before all of it is sent.
                .setConnectionFactory(
                    ManagedHttpClientConnectionFactory.builder()
                        .responseOutOfOrderStrategy(
                            new MonitoringResponseOutOfOrderStrategy(REFUSAL_CHECK_BYTES))
                        .build())
                .build())
        .setDefaultRequestConfig(RequestConfig.custom().setProtocolUpgradeEnabled(false).build())
        .setProxySelector(ProxySelector.of(null))
        .evictIdleConnections(TimeValue.ofSeconds(30))
        .disableAutomaticRetries()
        .disableRedirectHandling()
        .disableContentCompression()
        .disableCookieManagement()
        .disableAuthCaching()
        .build();
  }

  /** Sends a call, and returns when its answer starts. The caller closes it. */
  Exchange send(Peer peer, Call call) {
    if (silent.contains(peer)) {
      throw Exchange.unavailable();
    }
    Exchange exchange = prepare(peer, call);
    open.add(exchange);
    try {
      exchange.send(requireNonNull(http));
    } catch (IOException | RuntimeException e) {
      exchange.close();
      throw e instanceof Problem problem ? problem : exchange.failure(e);
    }
    if (exchange.status() == 401) {
      exchange.close();
      LOG.warn("{} refuses this replica. Compare their clserve.cluster settings and clocks.", peer);
      throw new Problem(
          Code.REPLICA_UNAVAILABLE,
          "The replica that holds this buffer or job does not accept this one's"
              + " clserve.cluster.secret, or their clocks differ. Nothing ran.");
    }
    return exchange;
  }

  private Exchange prepare(Peer peer, Call call) {
    return new Exchange(
        peer,
        call,
        signatures.sign(peer, call.tenant(), call.method(), call.target()),
        open::remove);
  }

  private void watch() {
    while (!isClosed) {
      LockSupport.parkNanos(PING_EVERY.toNanos());
      silent.retainAll(Set.copyOf(peers.others()));
      Stream.concat(
              silent.stream(),
              open.stream()
                  .filter(
                      exchange -> System.nanoTime() - exchange.startNanos > PING_EVERY.toNanos())
                  .map(exchange -> exchange.peer))
          .filter(pinged::add)
          .forEach(peer -> Thread.startVirtualThread(() -> check(peer)));
    }
  }

  private void check(Peer peer) {
    try (Exchange ping = prepare(peer, Call.of(Tenant.DEFAULT, "GET", PING))) {
      var answered =
          new FutureTask<>(
              () -> {
                ping.send(requireNonNull(http));
                return ping.readAll();
              });
      Thread.startVirtualThread(answered);
      answered.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
      silent.remove(peer);
    } catch (TimeoutException _) {
      if (silent.add(peer)) {
        LOG.warn("{} has not answered for {} ms", peer, timeout.toMillis());
      }
      breakOff(peer);
    } catch (ExecutionException | InterruptedException _) {
      // New calls to it fail at once by themselves, and work again as soon as it is back.
      silent.remove(peer);
      breakOff(peer);
    } finally {
      pinged.remove(peer);
    }
  }

  private void breakOff(Peer peer) {
    open.stream().filter(exchange -> exchange.peer.equals(peer)).forEach(Exchange::abort);
  }

  @Override
  public void close() throws IOException {
    isClosed = true;
    if (http != null) {
      http.close();
    }
  }
}
