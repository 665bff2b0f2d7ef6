package io.clserve.web;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.clserve.cluster.Call;
import io.clserve.cluster.Exchange;
import io.clserve.cluster.Peer;
import io.clserve.cluster.PeerClient;
import io.clserve.formats.Texts;
import io.clserve.model.Ids;
import io.clserve.model.Tenant;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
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
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;

/** Passes a request to a peer, and its answer back, piece by piece. */
@Component
final class Relay {
  private static final int PIECE_BYTES = 64 << 10;
  private static final List<String> PASSED =
      List.of(
          HttpHeaders.ACCEPT,
          HttpHeaders.CONTENT_ENCODING,
          HttpHeaders.CONTENT_TYPE,
          HttpHeaders.RANGE,
          "Prefer",
          "traceparent",
          "tracestate");
  private static final Set<String> OF_ONE_HOP =
      Set.of("connection", "date", "keep-alive", "transfer-encoding");

  private final PeerClient client;
  private final Limits limits;

  Relay(PeerClient client, Settings settings) {
    this.client = client;
    this.limits = settings.limits();
  }

  /** Passes a request whose body, if it has one, is still to come. */
  void stream(Peer owner, Tenant tenant, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Call.Content content =
        List.of("POST", "PUT").contains(request.getMethod())
            ? new Call.Content(request.getContentLengthLong(), out -> copyBody(request, out))
            : null;
    pass(
        owner,
        new Call(
            tenant,
            request.getMethod(),
            PeerFilter.target(request),
            headers(request, response),
            content),
        response);
  }

  /** Passes a request whose body has arrived. */
  void resend(
      Peer owner,
      Tenant tenant,
      Body body,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException {
    Map<String, String> headers = headers(request, response);
    var pieces = new ArrayList<MemorySegment>();
    if (body.kind() == Body.Kind.FORM) {
      String boundary = Ids.randomHex(16);
      headers.put(HttpHeaders.CONTENT_TYPE, Body.Kind.FORM.mediaType + "; boundary=" + boundary);
      for (Body.Part part : body.parts()) {
        pieces.add(
            Texts.encode(
                "--%s\r\nContent-Disposition: %s\r\n\r\n".formatted(boundary, part.disposition())));
        pieces.add(body.bytes(part));
        pieces.add(Texts.encode("\r\n"));
      }
      pieces.add(Texts.encode("--" + boundary + "--\r\n"));
    } else {
      pieces.add(body.bytes());
    }
    var content =
        new Call.Content(
            pieces.stream().mapToLong(MemorySegment::byteSize).sum(), out -> write(pieces, out));
    pass(
        owner,
        new Call(tenant, request.getMethod(), PeerFilter.target(request), headers, content),
        response);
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

  private static void write(List<MemorySegment> pieces, OutputStream out) throws IOException {
    var buffer = new byte[PIECE_BYTES];
    for (MemorySegment piece : pieces) {
      for (long at = 0; at < piece.byteSize(); at += PIECE_BYTES) {
        int count = (int) Math.min(PIECE_BYTES, piece.byteSize() - at);
        MemorySegment.copy(piece, JAVA_BYTE, at, buffer, 0, count);
        out.write(buffer, 0, count);
      }
    }
  }

  private void copyBody(HttpServletRequest request, OutputStream out) throws IOException {
    var buffer = new byte[PIECE_BYTES];
    var pace = new Pace(limits);
    for (long total = 0; ; ) {
      int count;
      try {
        pace.check(total);
        count = request.getInputStream().read(buffer);
      } catch (IOException e) {
        throw Bodies.broken(e);
      }
      if (count < 0) {
        return;
      }
      out.write(buffer, 0, count);
      out.flush();
      total += count;
    }
  }

  private void pass(Peer owner, Call call, HttpServletResponse response) throws IOException {
    try (Exchange answer = client.send(owner, call)) {
      var buffer = new byte[PIECE_BYTES];
      // The answer starts only with the first piece, so that a break before it is still a problem's
      // answer.
      int count = answer.read(buffer);
      response.setStatus(answer.status());
      answer.forEachHeader(
          (name, value) -> {
            if (!OF_ONE_HOP.contains(name.toLowerCase(Locale.ROOT))
                && !response.containsHeader(name)) {
              response.setHeader(name, value);
            }
          });
      var pace = new Pace(limits);
      OutputStream out = response.getOutputStream();
      for (long total = count; count == PIECE_BYTES; total += count) {
        out.write(buffer);
        out.flush();
        pace.check(total);
        count = answer.read(buffer);
      }
      out.write(buffer, 0, count);
    }
  }
}
