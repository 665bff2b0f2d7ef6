package io.clserve.server.contexts;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.buffers.Transfers;
import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.devices.Selector;
import io.clserve.server.memory.Budget;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentPool;
import io.clserve.server.memory.SegmentRange;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.DedicatedWorker;
import io.clserve.server.requests.Body;
import io.clserve.server.requests.RequestParser;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import io.clserve.shared.protocol.ContextReply;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** The register of remote contexts: their ids, limits and expiry. */
@Component
public final class Contexts {
  /** The version of the protocol. */
  static final int VERSION = 1;

  private static final long MAX_BATCH_BYTES = 64 << 20;
  private static final int HEARTBEATS_PER_EXPIRY = 4;

  /** How long a lost context stays, to tell its cause. */
  private static final Duration REMEMBERED = Duration.ofMinutes(10);

  /** What a client must know of a new context. */
  public record Opened(
      String id,
      String device,
      long timeoutMs,
      long heartbeatMs,
      long expiryMs,
      long maxBatchBytes,
      int maxCommands,
      int maxCommandBytes) {}

  private final Settings settings;
  private final Limits limits;
  private final Inventory inventory;
  private final Buffers buffers;
  private final RequestParser requests;
  private final SegmentPool results;
  private final ApplicationEventPublisher events;
  private final long maxBatchBytes;
  private final Map<String, RemoteContext> byId = new ConcurrentHashMap<>();

  /** For each device, a budget in which a context takes 1. */
  private final Map<String, Budget> places = new ConcurrentHashMap<>();

  Contexts(
      Settings settings,
      Inventory inventory,
      Buffers buffers,
      RequestParser requests,
      MemoryBudgets budgets,
      ApplicationEventPublisher events) {
    this.settings = settings;
    this.limits = settings.limits();
    this.inventory = inventory;
    this.buffers = buffers;
    this.requests = requests;
    this.results = budgets.results();
    this.events = events;
    long maxBodyBytes = Math.min(limits.bodySize().toBytes(), budgets.bodies().budget().maxBytes());
    // The other half is for the commands.
    this.maxBatchBytes = Math.min(MAX_BATCH_BYTES, maxBodyBytes / 2);
  }

  public Opened open(Caller caller, Body body) throws InterruptedException {
    OpenRequest request = requests.metered(body, () -> OpenRequest.parse(body.bytes(), limits));
    Device device =
        request.device() == null
            ? inventory.choose(Selector.ANY)
            : inventory.device(request.device());
    Budget.Reservation place = takePlace(caller.tenant(), device);
    DedicatedWorker worker;
    try {
      worker = device.pool().dedicate(caller);
    } catch (InterruptedException | RuntimeException e) {
      place.close();
      throw e;
    }
    var grant = new RemoteContext.Grant(device, worker, buffers.budgetOn(device), place);
    var context =
        new RemoteContext(caller.tenant(), grant, request.timeout(), limits.maxTimeout(), events);
    byId.put(context.id(), context);
    long expiryMs = limits.contextExpiry().toMillis();
    return new Opened(
        context.id(),
        device.id(),
        request.timeout().toMillis(),
        expiryMs / HEARTBEATS_PER_EXPIRY,
        expiryMs,
        maxBatchBytes,
        Batch.MAX_COMMANDS,
        Batch.MAX_COMMAND_BYTES);
  }

  private Budget.Reservation takePlace(Tenant tenant, Device device) {
    int total = limits.contextsOn(device.info());
    long share = Math.max(1, settings.tenantShare(total));
    return places
        .computeIfAbsent(device.id(), _ -> new Budget(total, share, Duration.ZERO, "contexts"))
        .tryReserve(tenant, 1)
        .orElseThrow(
            () ->
                new Problem(
                    Code.OVERLOADED,
                    "%s has no room for another context: it holds %d, and %d of one tenant (clserve.limits.contexts). Release one, or try again."
                        .formatted(device.id(), total, Math.min(share, total))));
  }

  /** A context that is alive. Asking for it counts as a heartbeat. */
  public RemoteContext find(Tenant tenant, String id) {
    RemoteContext context = findEvenIfLost(tenant, id);
    context.touch();
    return context;
  }

  private RemoteContext findEvenIfLost(Tenant tenant, String id) {
    RemoteContext context = byId.get(id);
    if (context != null && context.tenant().equals(tenant)) {
      return context;
    }
    if (Ids.isFromEarlierRun(RemoteContext.ID_KIND, id)) {
      throw new Problem(
          Code.CONTEXT_LOST,
          "The context is lost: the server that held it has restarted or is gone.");
    }
    throw new Problem(
        Code.CONTEXT_NOT_FOUND,
        "There is no context %s. It may have been deleted, or have ended long ago."
            .formatted(Problem.quote(id)));
  }

  /** All tenants' that are alive, the oldest first. */
  public List<RemoteContext> all() {
    return byId.values().stream()
        .filter(RemoteContext::isAlive)
        .sorted(Comparator.comparing(RemoteContext::createdAt))
        .toList();
  }

  public void delete(Tenant tenant, String id) {
    findEvenIfLost(tenant, id).close();
    byId.remove(id);
  }

  /** Runs the batch in a body, and waits until all of its commands have ended. */
  public BatchResult run(Caller caller, RemoteContext context, Body body)
      throws InterruptedException {
    Batch batch = requests.metered(body, () -> Batch.parse(body.bytes(), maxBatchBytes));
    long dataStart = body.range().offset() + body.range().bytes() - batch.writtenBytes;
    SegmentRange input =
        batch.writtenBytes == 0
            ? null
            : new SegmentRange(body.segment(), dataStart, batch.writtenBytes);
    try (Segment room =
        batch.readBytes == 0 ? null : results.take(caller.tenant(), batch.readBytes)) {
      SegmentRange output = room == null ? null : new SegmentRange(room, 0, batch.readBytes);
      ContextReply.Finished finished = context.run(caller, batch, input, output);
      String device = context.device().id();
      events.publishEvent(
          new BatchEnded(device, batch.commands.size(), finished.failures().size()));
      events.publishEvent(new Transfers.Moved(device, batch.writtenBytes, batch.readBytes));
      if (room != null) {
        room.retain();
      }
      return new BatchResult(finished, output);
    }
  }

  @Scheduled(fixedDelay = 1000)
  void expire() {
    Duration expiry = limits.contextExpiry();
    for (RemoteContext context : List.copyOf(byId.values())) {
      context.checkWorker();
      if (context.silence().compareTo(expiry) > 0) {
        context.end(
            ContextEnded.Reason.ABANDONED,
            "Its client sent no heartbeat for %d ms (clserve.limits.context-expiry)."
                .formatted(expiry.toMillis()));
      }
      if (context.silence().compareTo(expiry.plus(REMEMBERED)) > 0) {
        byId.remove(context.id());
      }
    }
  }
}
