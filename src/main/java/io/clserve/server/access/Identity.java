package io.clserve.server.access;

import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Tenant;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.Authentication;

/**
 * Whom a key or token stands for.
 *
 * @param callKey a hash that tells it from the tenant's other keys, if it may only call functions
 */
public record Identity(Tenant tenant, @Nullable String callKey) implements Principal {
  /** The identity of a request's principal. With none, the server is open. */
  public static Identity of(@Nullable Principal principal) {
    if (principal instanceof Authentication known && known.getPrincipal() instanceof Identity own) {
      return own;
    }
    return new Identity(principal == null ? Tenant.DEFAULT : new Tenant(principal.getName()), null);
  }

  public boolean mayOnlyCall() {
    return callKey != null;
  }

  public boolean mayFollow(String jobId) {
    return callKey == null || Ids.isFor(jobId, callKey);
  }

  @Override
  public String getName() {
    return tenant.name();
  }

  @Override
  public String toString() {
    return getName();
  }
}
