package io.clserve.server.cluster;

import io.clserve.shared.model.Tenant;
import java.io.OutputStream;
import java.util.Map;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A request to a peer.
 *
 * @param target the path and query, as they go on the wire
 * @param bodyBytes the body's length, or -1
 * @param body writes the body, once
 */
record Call(
    Tenant tenant,
    String method,
    String target,
    Map<String, String> headers,
    long bodyBytes,
    @Nullable IOConsumer<OutputStream> body) {

  static Call of(Tenant tenant, String method, String target) {
    return new Call(tenant, method, target, Map.of(), 0, null);
  }

  boolean changesNothing() {
    return method.equals("GET") || method.equals("HEAD");
  }
}
