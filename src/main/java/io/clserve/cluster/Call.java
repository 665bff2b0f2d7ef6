package io.clserve.cluster;

import io.clserve.model.Tenant;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request to a peer.
 *
 * @param target the path and query, as they go on the wire
 */
public record Call(
    Tenant tenant,
    String method,
    String target,
    Map<String, String> headers,
    @Nullable Content content) {

  /** Writes a body, once. */
  public interface Source {
    void writeTo(OutputStream out) throws IOException;
  }

  /**
   * A body.
   *
   * @param bytes its length, or -1
   */
  public record Content(long bytes, Source source) {}

  static Call of(Tenant tenant, String method, String target) {
    return new Call(tenant, method, target, Map.of(), null);
  }

  boolean changesNothing() {
    return method.equals("GET") || method.equals("HEAD");
  }
}
