package io.clserve.server.operations;

import io.clserve.server.contexts.Contexts;
import io.clserve.server.contexts.RemoteContext;
import java.util.List;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/contexts}: every tenant's remote contexts, each with its worker. */
@Component
@Endpoint(id = "contexts")
record ContextsEndpoint(Contexts contexts) {
  /** It has no id, which would be of use only to its tenant. */
  record Entry(
      String tenant, String device, long pid, String createdAt, long memoryBytes, long batches) {}

  record Listing(List<Entry> contexts) {}

  @ReadOperation
  Listing list() {
    return new Listing(contexts.all().stream().map(ContextsEndpoint::entry).toList());
  }

  private static Entry entry(RemoteContext context) {
    RemoteContext.Description described = context.describe();
    return new Entry(
        context.tenant().name(),
        described.device(),
        context.pid(),
        described.createdAt(),
        described.memoryBytes(),
        described.batches());
  }
}
