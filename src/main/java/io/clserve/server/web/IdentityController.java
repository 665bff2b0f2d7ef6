package io.clserve.server.web;

import io.clserve.server.access.Identity;
import io.clserve.server.access.Rights;
import io.clserve.server.buffers.Buffers;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.functions.Catalog;
import io.clserve.server.jobs.Jobs;
import io.clserve.server.programs.Programs;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
record IdentityController(
    Rights rights,
    Catalog catalog,
    Programs programs,
    Buffers buffers,
    Jobs jobs,
    Settings settings) {
  /** Limits and usage are those of the replica that answers. */
  record Me(String tenant, List<String> rights, OwnLimits limits, Usage usage) {}

  record OwnLimits(
      int functions,
      int functionVersions,
      long functionBytes,
      int programs,
      int buffers,
      int jobs,
      long sourceBytes,
      long jsonBytes,
      long bodyBytes,
      long timeoutMs) {}

  record Usage(
      int functions, long functionBytes, int programs, int buffers, long bufferBytes, int jobs) {}

  private OwnLimits limits() {
    Limits all = settings.limits();
    return new OwnLimits(
        all.functions(),
        all.functionVersions(),
        settings.tenantShare(all.functionBytes()),
        all.programs(),
        all.residentBuffers(),
        all.jobs(),
        all.sourceSize().toBytes(),
        all.jsonSize().toBytes(),
        all.bodySize().toBytes(),
        all.maxTimeout().toMillis());
  }

  @GetMapping("/v1/me")
  Me me(HttpServletRequest request) {
    Identity identity = Identity.of(request.getUserPrincipal());
    Tenant tenant = identity.tenant();
    Catalog.Usage functions = catalog.usage(tenant);
    List<ResidentBuffer> held = buffers.heldBy(tenant);
    return new Me(
        tenant.name(),
        rights.of(identity),
        limits(),
        new Usage(
            functions.functions(),
            functions.bytes(),
            programs.count(tenant),
            held.size(),
            held.stream().mapToLong(ResidentBuffer::bytes).sum(),
            jobs.list(tenant).size()));
  }
}
