package io.clserve.server.cluster;

import java.time.Duration;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Everything under {@code clserve.cluster}. {@code docs/deployment.md} explains each.
 *
 * @param peersDns a name that resolves to all replicas, which listen on the same port as this one
 */
@ConfigurationProperties("clserve.cluster")
public record ClusterSettings(
    @DefaultValue("") String self,
    @DefaultValue List<String> peers,
    @DefaultValue("") String peersDns,
    @DefaultValue("") String secret,
    @DefaultValue("10s") Duration timeout,
    @DefaultValue("60s") Duration dnsLag,
    @DefaultValue("0s") Duration rejoinWait,
    @DefaultValue("5s") Duration leaveDelay) {

  public boolean isOn() {
    return !self.isEmpty() || !peers.isEmpty() || !peersDns.isEmpty() || !secret.isEmpty();
  }

  /** Not in the constructor, because Spring's report of a failed binding shows the values. */
  void requireComplete() {
    require(!self.isBlank(), "clserve.cluster.self, this replica's base URL");
    require(!secret.isBlank(), "clserve.cluster.secret, the same on every replica");
    require(
        peers.isEmpty() != peersDns.isEmpty(),
        "either clserve.cluster.peers or clserve.cluster.peers-dns");
    require(timeout.isPositive(), "a clserve.cluster.timeout above zero");
  }

  private static void require(boolean holds, String what) {
    if (!holds) {
      throw new IllegalArgumentException("A cluster needs " + what + ".");
    }
  }

  @Override
  public String toString() {
    return "ClusterSettings[" + self + "]";
  }
}
