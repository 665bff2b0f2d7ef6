package io.clserve.server.cluster;

import io.clserve.server.formats.MemoryStream;
import io.clserve.server.formats.Texts;
import io.clserve.server.http.BodyReader;
import io.clserve.server.http.HangUpWatcher;
import io.clserve.server.http.MinTransferRate;
import io.clserve.server.http.RequestIds;
import io.clserve.server.jobs.Idempotency;
import io.clserve.server.requests.Body;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOConsumer;
import org.apache.hc.core5.http.Header;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;

/** Passes a request to a peer, and its answer back, piece by piece. */
@Component
record PeerProxy(PeerClient client, HangUpWatcher hangUps, Limits limits) {
  private static final int PIECE_BYTES = 64 << 10;
  private static final List<String> PASSED =
      List.of(
          HttpHeaders.ACCEPT,
          HttpHeaders.CONTENT_ENCODING,
          HttpHeaders.CONTENT_RANGE,
          HttpHeaders.CONTENT_TYPE,
          HttpHeaders.IF_MATCH,
          HttpHeaders.IF_NONE_MATCH,
          HttpHeaders.IF_RANGE,
          HttpHeaders.RANGE,
          Idempotency.HEADER,
          "Prefer",
          "traceparent",
          "tracestate");
  private static final Set<String> HOP_BY_HOP =
      Set.of("connection", "date", "keep-alive", "transfer-encoding");

  /**
   * @param body null unless it has been received
   */
  void forward(
      Peer owner,
      Tenant tenant,
      @Nullable Body body,
      HttpServletRequest request,
      HttpServletResponse response)
      throws InterruptedException, IOException {
    Map<String, String> headers = headers(request, response);
    long bytes = request.getContentLengthLong();
    IOConsumer<OutputStream> writer = null;
    if (body != null) {
      List<MemorySegment> pieces =
          body.kind() == Body.Kind.FORM ? asForm(body, headers) : List.of(body.bytes());
      bytes = pieces.stream().mapToLong(MemorySegment::byteSize).sum();
      writer =
          out ->
              IOConsumer.forEach(
                  pieces, piece -> IOUtils.copy(new MemoryStream(piece), out, PIECE_BYTES));
    } else if (List.of("POST", "PUT").contains(request.getMethod())) {
      writer = out -> copyBody(request, out);
    }
    var call =
        new Call(tenant, request.getMethod(), PeerFilter.target(request), headers, bytes, writer);
    // Cancelling hangs up on the peer in turn, which knows whether the work can be stopped.
    passAnswer(
        body == null
            ? client.send(owner, call)
            : hangUps.during(request, Runnable::run, () -> client.send(owner, call)),
        response);
  }

  /** Only a form's parts were kept, so they get new boundaries. */
  private static List<MemorySegment> asForm(Body body, Map<String, String> headers) {
    String boundary = Ids.randomHex(16);
    headers.put(HttpHeaders.CONTENT_TYPE, Body.Kind.FORM.mediaType + "; boundary=" + boundary);
    var pieces = new ArrayList<MemorySegment>();
    for (Body.Part part : body.parts()) {
      String head =
          "--%s\r\nContent-Disposition: %s\r\n\r\n".formatted(boundary, part.disposition());
      pieces.addAll(List.of(Texts.encode(head), body.bytes(part), Texts.encode("\r\n")));
    }
    pieces.add(Texts.encode("--" + boundary + "--\r\n"));
    return pieces;
  }

  private static Map<String, String> headers(
      HttpServletRequest request, HttpServletResponse response) {
    var headers = new HashMap<String, String>();
    headers.put(RequestIds.HEADER, RequestIds.assign(request, response));
    for (String name : PASSED) {
      if (request.getHeader(name) != null) {
        headers.put(name, String.join(", ", Collections.list(request.getHeaders(name))));
      }
    }
    return headers;
  }

  private void copyBody(HttpServletRequest request, OutputStream out) throws IOException {
    var buffer = new byte[PIECE_BYTES];
    var minRate = new MinTransferRate(limits);
    for (long total = 0; ; ) {
      int count;
      try {
        minRate.check(total);
        count = request.getInputStream().read(buffer);
      } catch (IOException e) {
        throw BodyReader.broken(e);
      }
      if (count < 0) {
        return;
      }
      out.write(buffer, 0, count);
      out.flush();
      total += count;
    }
  }

  private void passAnswer(Exchange answer, HttpServletResponse response) throws IOException {
    try (answer) {
      var buffer = new byte[PIECE_BYTES];
      // Read before the answer starts, so that an early break can still be answered as a problem.
      int count = answer.read(buffer);
      response.setStatus(answer.status());
      // Listed before any is added, since a name can repeat, as that of warnings does.
      List<Header> missing =
          Stream.of(answer.headers())
              .filter(header -> !HOP_BY_HOP.contains(header.getName().toLowerCase(Locale.ROOT)))
              .filter(header -> !response.containsHeader(header.getName()))
              .toList();
      missing.forEach(header -> response.addHeader(header.getName(), header.getValue()));
      var minRate = new MinTransferRate(limits);
      OutputStream out = response.getOutputStream();
      for (long total = count; count == PIECE_BYTES; total += count) {
        out.write(buffer);
        out.flush();
        minRate.check(total);
        count = answer.read(buffer);
      }
      out.write(buffer, 0, count);
    }
  }
}
