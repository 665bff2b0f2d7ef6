package io.clserve.server.cluster;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.plans.Step;
import io.clserve.server.requests.Body;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;

/** Decides which replica answers a request, and gathers what the others hold. */
@Component
public final class ReplicaRouter {
  private final Peers peers;
  private final PeerProxy proxy;
  private final PeerBroadcast broadcast;
  private final PeerPrograms peerPrograms;

  private final Buffers buffers;

  ReplicaRouter(
      Peers peers,
      PeerProxy proxy,
      PeerBroadcast broadcast,
      PeerPrograms peerPrograms,
      Buffers buffers) {
    this.peers = peers;
    this.proxy = proxy;
    this.broadcast = broadcast;
    this.peerPrograms = peerPrograms;

    this.buffers = buffers;
  }

  /** Whether to involve other replicas. A peer's request is never forwarded, to rule out loops. */
  public boolean mayAsk(HttpServletRequest request) {
    return peers.isCluster() && !PeerFilter.isFromPeer(request);
  }

  /**
   * Has the id's owner answer, if that is another replica, and says whether it did.
   *
   * @param body null unless it has been received
   */
  public boolean forward(
      Tenant tenant,
      @Nullable String id,
      @Nullable Body body,
      HttpServletRequest request,
      HttpServletResponse response)
      throws InterruptedException, IOException {
    Optional<Peer> owner = id != null && mayAsk(request) ? peers.ownerOf(id) : Optional.empty();
    if (owner.isPresent()) {
      proxy.forward(owner.get(), tenant, body, request, response);
    }
    return owner.isPresent();
  }

  /** Whether another replica owns the buffer. */
  public boolean isElsewhere(@Nullable String id) {
    return id != null && peers.ownerOf(id).isPresent();
  }

  /**
   * One of a request's resident buffers, whose replica must run it. Null if it has none.
   *
   * @param residentIds each with an argument that names it
   */
  public @Nullable String placingId(Tenant tenant, Map<String, String> residentIds) {
    var argumentByOwner = new LinkedHashMap<Optional<Peer>, String>();
    residentIds.forEach(
        (id, argument) -> {
          Optional<Peer> owner = peers.ownerOf(id);
          if (owner.isEmpty()) {
            // Throws for a lost or unknown buffer, which must not be reported as being elsewhere.
            buffers.find(tenant, id);
          }
          argumentByOwner.putIfAbsent(owner, argument);
        });
    List<String> arguments = List.copyOf(argumentByOwner.values());
    if (arguments.size() > 1) {
      throw Problem.argument(
          arguments.get(1),
          "is resident on another replica than %s. Create a job's buffers with ?device=ID to keep them together."
              .formatted(Problem.quote(arguments.getFirst())));
    }
    return residentIds.keySet().stream().findFirst().orElse(null);
  }

  /** Fetches the programs that a request names by id, and that only other replicas hold. */
  public void borrowPrograms(Tenant tenant, ExecutionRequest request) throws InterruptedException {
    if (!peers.isCluster()) {
      return;
    }
    var choices = new ArrayList<@Nullable ProgramChoice>();
    choices.add(request.program());
    for (Step step : request.steps()) {
      if (step instanceof Step.Launch launch) {
        choices.add(launch.program());
      }
    }
    for (ProgramChoice choice : choices) {
      // Stops at the first that no replica has, which the execution then reports.
      if (choice instanceof ProgramChoice.Stored(String id) && !peerPrograms.borrow(tenant, id)) {
        return;
      }
    }
  }

  /** What a route lists: these items and those of the peers, each once. */
  public List<?> list(
      Tenant tenant, String kind, List<?> own, String orderField, HttpServletRequest request)
      throws InterruptedException {
    if (!mayAsk(request)) {
      return own;
    }
    var byId = new HashMap<String, JsonNode>();
    Stream.concat(
            Stream.of(JsonOutput.MAPPER.<JsonNode>valueToTree(own)),
            broadcast.all(tenant, "GET", "/v1/" + kind).stream()
                .map(body -> JsonOutput.MAPPER.readTree(body).path(kind)))
        .flatMap(JsonNode::valueStream)
        .forEach(item -> byId.putIfAbsent(item.path("id").asString(), item));
    return byId.values().stream()
        .sorted(Comparator.comparing(item -> item.path(orderField).asString()))
        .toList();
  }
}
