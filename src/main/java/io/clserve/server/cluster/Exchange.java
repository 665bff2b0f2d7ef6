package io.clserve.server.cluster;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.util.function.Consumer;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOFunction;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.io.entity.EntityTemplate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call to a peer, from its first byte to the last of its answer. */
final class Exchange implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);

  final Peer peer;
  final long startNanos = System.nanoTime();
  private final Call call;
  private final HttpUriRequestBase request;
  private final HttpClientContext context = HttpClientContext.create();
  private final Consumer<Exchange> onClose;
  private @Nullable ClassicHttpResponse response;
  private boolean isBodySent;

  Exchange(Peer peer, Call call, String signature, Consumer<Exchange> onClose) {
    this.peer = peer;
    this.call = call;
    this.onClose = onClose;
    request = new HttpUriRequestBase(call.method(), URI.create(peer + "/"));
    request.setPath(call.target());
    call.headers().forEach(request::setHeader);
    request.setHeader(Signatures.HEADER, signature);
    isBodySent = call.body() == null;
    if (!isBodySent) {
      request.setEntity(new EntityTemplate(call.bodyBytes(), null, null, this::writeBody));
    }
  }

  private void writeBody(OutputStream out) throws IOException {
    try {
      requireNonNull(call.body()).accept(out);
    } catch (RuntimeException e) {
      // Else the library ends a chunked body normally, and the peer takes a part for the whole.
      abort();
      throw e;
    }
    isBodySent = true;
  }

  void send(CloseableHttpClient client) throws IOException {
    response =
        client.executeOpen(new HttpHost(peer.scheme(), peer.host(), peer.port()), request, context);
  }

  /** Breaks the connection. Any thread may call it. */
  void abort() {
    request.cancel();
  }

  int status() {
    return requireNonNull(response).getCode();
  }

  Header[] headers() {
    return requireNonNull(response).getHeaders();
  }

  /**
   * Fills the array from the answer's body, and returns the count, which is less only at its end.
   */
  int read(byte[] into) {
    return fromBody(body -> body.readNBytes(into, 0, into.length));
  }

  byte[] readAll() {
    return fromBody(InputStream::readAllBytes);
  }

  private <T> T fromBody(IOFunction<InputStream, T> reading) {
    var entity = requireNonNull(response).getEntity();
    try {
      return reading.apply(entity == null ? InputStream.nullInputStream() : entity.getContent());
    } catch (IOException e) {
      throw failure(e);
    }
  }

  /**
   * A replica starts on a request only when all of it has arrived, so until then a retry is safe.
   */
  Problem failure(Exception cause) {
    LOG.debug("{} {} to {} failed: {}", call.method(), call.target(), peer, cause.toString());
    // The library notes a connection's details when it starts to send on it.
    boolean mayHaveArrived = isBodySent && context.getEndpointDetails() != null;
    return call.changesNothing() || !mayHaveArrived
        ? unavailable()
        : new Problem(
            Code.OUTCOME_UNKNOWN,
            "The connection to the replica that holds this buffer or job broke after the request"
                + " was sent, so it may or may not have run. Check before you repeat it.");
  }

  static Problem unavailable() {
    return new Problem(
        Code.REPLICA_UNAVAILABLE,
        "The replica that holds this buffer or job cannot be reached. Nothing ran; try again.");
  }

  /** An answer that was read to its end has given its connection back. Any other is cut off. */
  @Override
  public void close() {
    abort();
    IOUtils.closeQuietly(response);
    onClose.accept(this);
  }
}
