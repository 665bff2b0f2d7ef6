package io.clserve.web;

import io.clserve.buffers.Buffers;
import io.clserve.cluster.Peer;
import io.clserve.cluster.PeerPrograms;
import io.clserve.cluster.Peers;
import io.clserve.cluster.Survey;
import io.clserve.executions.ExecutionRequest;
import io.clserve.executions.Executions;
import io.clserve.executions.ProgramChoice;
import io.clserve.executions.RequestFields;
import io.clserve.executions.Step;
import io.clserve.formats.JsonOutput;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import io.clserve.pool.Staging;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import io.clserve.sweeps.SweepRequest;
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
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;

/** Decides which replica answers a request, and gathers what the others hold. */
@Component
final class Replicas {
  private final Peers peers;
  private final Relay relay;
  private final Survey survey;
  private final PeerPrograms peerPrograms;
  private final RequestForms forms;
  private final Buffers buffers;
  private final Staging staging;
  private final Limits limits;

  Replicas(
      Peers peers,
      Relay relay,
      Survey survey,
      PeerPrograms peerPrograms,
      RequestForms forms,
      Buffers buffers,
      Staging staging,
      Settings settings) {
    this.peers = peers;
    this.relay = relay;
    this.survey = survey;
    this.peerPrograms = peerPrograms;
    this.forms = forms;
    this.buffers = buffers;
    this.staging = staging;
    this.limits = settings.limits();
  }

  /** Whether other replicas have a say. A peer's request goes no further, so none can circle. */
  boolean mayAsk(HttpServletRequest request) {
    return peers.isCluster() && !PeerFilter.isFromPeer(request);
  }

  /**
   * Has the id's owner answer, if that is another replica, and says whether it did.
   *
   * @param body null unless it has been received
   */
  boolean forward(
      Tenant tenant,
      @Nullable String id,
      @Nullable Body body,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException {
    Optional<Peer> owner = id != null && mayAsk(request) ? peers.ownerOf(id) : Optional.empty();
    if (owner.isEmpty()) {
      return false;
    }
    if (body == null) {
      relay.stream(owner.get(), tenant, request, response);
    } else {
      relay.resend(owner.get(), tenant, body, request, response);
    }
    return true;
  }

  /**
   * Reads an execution that is to run here, with its programs at hand. Null when its buffers are on
   * another replica, which has then answered.
   */
  @Nullable ExecutionRequest readOrForward(
      Tenant tenant, Body body, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException, IOException {
    ExecutionRequest parsed =
        readHere(
            tenant,
            body,
            request,
            response,
            () -> forms.read(body, RequestFields.NAMES).toRequest(),
            Executions::residentIds);
    if (parsed != null && peers.isCluster()) {
      borrowPrograms(tenant, parsed);
    }
    return parsed;
  }

  /** The same for a sweep. */
  @Nullable SweepRequest readSweepOrForward(
      Tenant tenant, Body body, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException, IOException {
    SweepRequest parsed =
        readHere(
            tenant,
            body,
            request,
            response,
            () -> forms.readSweep(body),
            SweepRequest::residentIds);
    if (parsed != null && peers.isCluster()) {
      borrowPrograms(tenant, parsed.execution());
    }
    return parsed;
  }

  private <T> @Nullable T readHere(
      Tenant tenant,
      Body body,
      HttpServletRequest request,
      HttpServletResponse response,
      Supplier<T> reader,
      Function<T, Map<String, String>> residentIds)
      throws InterruptedException, IOException {
    T parsed;
    Optional<Peer> owner = Optional.empty();
    try (var original = mayAsk(request) ? new OriginalText(body, tenant, staging, limits) : null) {
      parsed = reader.get();
      if (original != null) {
        owner = ownerOf(tenant, residentIds.apply(parsed));
        owner.ifPresent(_ -> original.restore());
      }
    }
    if (owner.isPresent()) {
      relay.resend(owner.get(), tenant, body, request, response);
      return null;
    }
    return parsed;
  }

  private Optional<Peer> ownerOf(Tenant tenant, Map<String, String> residentIds) {
    var argumentByOwner = new LinkedHashMap<Optional<Peer>, String>();
    residentIds.forEach(
        (id, argument) -> {
          Optional<Peer> owner = peers.ownerOf(id);
          if (owner.isEmpty()) {
            // A buffer that is lost or unknown is told as that, and not as being in another
            // place.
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
    return argumentByOwner.keySet().stream().findFirst().flatMap(owner -> owner);
  }

  private void borrowPrograms(Tenant tenant, ExecutionRequest request) throws InterruptedException {
    var choices = new ArrayList<@Nullable ProgramChoice>();
    choices.add(request.program());
    for (Step step : request.steps()) {
      if (step instanceof Step.Launch launch) {
        choices.add(launch.program());
      }
    }
    for (ProgramChoice choice : choices) {
      // The execution itself tells of the first one that nobody has.
      if (choice instanceof ProgramChoice.Stored(String id) && !peerPrograms.borrow(tenant, id)) {
        return;
      }
    }
  }

  /** The answer of a listing route: these items and those of the peers, each once. */
  Map<String, Object> list(
      Tenant tenant, String kind, List<?> own, String orderField, HttpServletRequest request)
      throws InterruptedException {
    if (!mayAsk(request)) {
      return Map.of(kind, own);
    }
    var byId = new HashMap<String, JsonNode>();
    Stream.concat(
            Stream.of(JsonOutput.MAPPER.<JsonNode>valueToTree(own)),
            survey.all(tenant, "GET", "/v1/" + kind).stream()
                .map(body -> JsonOutput.MAPPER.readTree(body).path(kind)))
        .flatMap(JsonNode::valueStream)
        .forEach(item -> byId.putIfAbsent(item.path("id").asString(), item));
    return Map.of(
        kind,
        byId.values().stream()
            .sorted(Comparator.comparing(item -> item.path(orderField).asString()))
            .toList());
  }
}
