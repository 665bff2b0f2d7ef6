package io.clserve.server.cluster;

import io.clserve.server.jobs.IdempotencyKeys;
import io.clserve.server.jobs.Jobs;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * The jobs that other replicas hold. A job's id names the replica that accepted it, but after a
 * restart its data folder can be with another, or at a new address.
 */
@Component
public final class PeerJobs implements IdempotencyKeys.Replicas {
  public static final String KNOWN = "/cluster/jobs/";
  public static final String KEYS = "/cluster/idempotency-keys/";

  private final Peers peers;
  private final PeerBroadcast broadcast;
  private final PeerProxy proxy;
  private final Jobs jobs;

  PeerJobs(Peers peers, PeerBroadcast broadcast, PeerProxy proxy, Jobs jobs) {
    this.peers = peers;
    this.broadcast = broadcast;
    this.proxy = proxy;
    this.jobs = jobs;
  }

  /** Has the replica that holds a job answer, if that is another, and says whether it did. */
  public boolean forward(
      Tenant tenant, String id, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException, IOException {
    Optional<Peer> holder =
        PeerFilter.isFromPeer(request) || jobs.knows(id) ? Optional.empty() : holderOf(tenant, id);
    if (holder.isPresent()) {
      proxy.forward(holder.get(), tenant, null, request, response);
    }
    return holder.isPresent();
  }

  private Optional<Peer> holderOf(Tenant tenant, String id) throws InterruptedException {
    List<Peer> home = peers.listedOwnerOf(id).stream().toList();
    Map<Peer, Boolean> knows = broadcast.ask(home, tenant, KNOWN + id, Boolean.class);
    if (knows.containsValue(true)) {
      return Optional.of(home.getFirst());
    }
    List<Peer> rest = peers.others().stream().filter(peer -> !home.contains(peer)).toList();
    knows.putAll(broadcast.ask(rest, tenant, KNOWN + id, Boolean.class));
    Optional<Peer> holder = knows.keySet().stream().filter(knows::get).findAny();
    if (holder.isPresent()) {
      return holder;
    }
    // One of an earlier release does not answer the question, but does for its jobs.
    Optional<Peer> silentHome = peers.ownerOf(id).filter(peer -> !knows.containsKey(peer));
    if (silentHome.isEmpty() && (!knows.keySet().containsAll(rest) || peers.mayOneRejoin())) {
      throw new Problem(
          Code.REPLICA_UNAVAILABLE,
          "No replica that answers holds job %s, but one that is away may. Try again."
              .formatted(id));
    }
    return silentHome;
  }

  /**
   * A replica that does not answer counts as not having the key, or it would hold up all others.
   */
  @Override
  public List<IdempotencyKeys.Use> usesOf(Tenant tenant, String key) throws InterruptedException {
    return List.copyOf(
        broadcast.ask(peers.others(), tenant, KEYS + key, IdempotencyKeys.Use.class).values());
  }

  /** Where replicas share a data folder, the jobs of one that has ended go on at another. */
  @Scheduled(initialDelay = 2000, fixedDelay = 2000)
  void adoptAbandoned() {
    if (peers.isCluster()) {
      jobs.adopt();
    }
  }
}
