package io.clserve.web;

import static java.util.Objects.requireNonNullElse;

import io.clserve.buffers.Buffers;
import io.clserve.buffers.Placement;
import io.clserve.buffers.ResidentBuffer;
import io.clserve.buffers.Transfers;
import io.clserve.devices.Device;
import io.clserve.formats.Content;
import io.clserve.formats.Download;
import io.clserve.formats.Encoding;
import io.clserve.formats.JsonInput;
import io.clserve.formats.JsonOutput;
import io.clserve.formats.Layout;
import io.clserve.formats.Npy;
import io.clserve.formats.Tensor;
import io.clserve.formats.Uploads;
import io.clserve.formats.Value;
import io.clserve.model.Code;
import io.clserve.model.ElementType;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import io.clserve.pool.Place;
import io.clserve.pool.Staging;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.core.JsonGenerator;

@RestController
@RequestMapping("/v1/buffers")
final class BufferController {
  private static final List<Body.Kind> KINDS =
      List.of(Body.Kind.BYTES, Body.Kind.NPY, Body.Kind.JSON, Body.Kind.UNSTATED);
  private static final List<Format> FORMATS = List.of(Format.BYTES, Format.NPY, Format.JSON);
  private static final long PIECE_BYTES = 64 << 20;

  private final Bodies bodies;
  private final Buffers buffers;
  private final Transfers transfers;
  private final Placement placement;
  private final RequestForms forms;
  private final Replicas replicas;
  private final Limits limits;
  private final long pieceBytes;

  BufferController(
      Bodies bodies,
      Buffers buffers,
      Transfers transfers,
      Placement placement,
      RequestForms forms,
      Replicas replicas,
      Staging staging,
      Settings settings) {
    this.bodies = bodies;
    this.buffers = buffers;
    this.transfers = transfers;
    this.placement = placement;
    this.forms = forms;
    this.replicas = replicas;
    this.limits = settings.limits();
    this.pieceBytes = Math.min(PIECE_BYTES, staging.results().maxBytes());
  }

  @PostMapping
  ResponseEntity<Map<String, @Nullable Object>> create(Caller caller, HttpServletRequest request)
      throws InterruptedException {
    Device device =
        placement.choose(caller.tenant(), QueryString.of(request).selector(limits), Map.of());
    try (Body body = bodies.receive(request, caller.tenant(), KINDS)) {
      ResidentBuffer buffer = transfers.create(caller, device, value(body), body.spool().segment());
      return ResponseEntity.created(URI.create("/v1/buffers/" + buffer.id()))
          .contentType(MediaType.APPLICATION_JSON)
          .body(buffer.describe());
    }
  }

  /**
   * Bytes are taken as they are only when the Content-Type says so, or when they cannot be meant as
   * anything else.
   */
  private Value value(Body body) {
    MemorySegment bytes = body.bytes();
    if (body.kind() == Body.Kind.NPY || (body.kind() != Body.Kind.JSON && Npy.is(bytes))) {
      return Value.of(Npy.read("body", bytes));
    }
    if (body.kind() == Body.Kind.JSON
        || (body.kind() == Body.Kind.UNSTATED && JsonInput.looksLikeValue(bytes))) {
      return forms.readValue(body);
    }
    requireRaw(body);
    return Value.of(new Content.Raw(bytes, 0));
  }

  private static void requireRaw(Body body) {
    if (body.kind() == Body.Kind.UNSTATED && Uploads.looksEncoded(body.bytes())) {
      throw new Problem(
          Code.UNSUPPORTED_FORMAT,
          "The body looks like a picture or like numbers as text, and would be stored as its raw"
              + " bytes. Send the values' bytes, or say 'Content-Type: application/octet-stream' if"
              + " these are the bytes that you mean.");
    }
  }

  @GetMapping
  Map<String, Object> list(Caller caller, HttpServletRequest request) throws InterruptedException {
    List<?> own = buffers.list(caller.tenant()).stream().map(ResidentBuffer::describe).toList();
    return replicas.list(caller.tenant(), "buffers", own, "id", request);
  }

  @GetMapping("/{id}")
  Map<String, @Nullable Object> describe(Caller caller, @PathVariable String id) {
    return buffers.find(caller.tenant(), id).describe();
  }

  @DeleteMapping("/{id}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void delete(Caller caller, @PathVariable String id) {
    buffers.delete(caller.tenant(), id);
  }

  @PutMapping("/{id}/data")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void write(Caller caller, @PathVariable String id, HttpServletRequest request)
      throws InterruptedException {
    if (request.getHeader(HttpHeaders.CONTENT_RANGE) != null) {
      throw Problem.request(
          "Content-Range", "Say where the bytes go with ?offset=, not with Content-Range.");
    }
    long offset = QueryString.of(request, "offset").whole("offset", 0);
    Transfers.requireWithin(
        buffers.find(caller.tenant(), id), offset, Math.max(0, request.getContentLengthLong()));
    try (Body body =
        bodies.receive(request, caller.tenant(), List.of(Body.Kind.BYTES, Body.Kind.UNSTATED))) {
      requireRaw(body);
      if (Npy.is(body.bytes())) {
        throw new Problem(
            Code.UNSUPPORTED_FORMAT,
            "This route overwrites bytes, and the body is an npy file, whose header would be"
                + " written too. Send the array's bytes.");
      }
      transfers.write(
          caller,
          buffers.find(caller.tenant(), id),
          offset,
          new Place(body.spool().segment(), 0, body.spool().size()),
          true);
    }
  }

  @GetMapping("/{id}/data")
  void read(
      Caller caller,
      @PathVariable String id,
      HttpServletRequest request,
      HttpServletResponse response)
      throws InterruptedException, IOException {
    if (!QueryString.of(request).values().isEmpty()) {
      throw Problem.request(
          "query", "A read takes no query parameters. Ask for a part with a Range header.");
    }
    ResidentBuffer buffer = buffers.find(caller.tenant(), id);
    Format format = Format.choose(request, FORMATS);
    Layout layout =
        requireNonNullElse(
            buffer.layout(), Layout.ofBytes(ElementType.named("void"), buffer.bytes()));
    if (format == Format.JSON) {
      transfers.read(
          caller,
          buffer,
          0,
          buffer.bytes(),
          Long.MAX_VALUE,
          whole -> {
            try (JsonGenerator out =
                JsonOutput.MAPPER.createGenerator(
                    new ResponseSink(request, response, format, Download.UNKNOWN, limits))) {
              JsonOutput.write(out, new Tensor(layout, whole), Encoding.NESTED);
            }
          });
      return;
    }
    if (format == Format.NPY) {
      Npy.requireWritable(layout.dtype());
    }
    byte[] header = format == Format.NPY ? Npy.header(layout) : new byte[0];
    ByteRange range =
        ByteRange.of(
            format == Format.BYTES ? request.getHeader(HttpHeaders.RANGE) : null,
            buffer.bytes(),
            response);
    // The answer starts only with the first piece, so that a failure before it is still a problem's
    // answer.
    var sink = new ArrayList<ResponseSink>();
    transfers.read(
        caller,
        buffer,
        range.offset(),
        range.bytes(),
        pieceBytes,
        piece -> {
          if (sink.isEmpty()) {
            range.announce(response);
            sink.add(
                new ResponseSink(request, response, format, header.length + range.bytes(), limits));
            sink.getFirst().write(header);
          }
          sink.getFirst().write(piece);
        });
  }
}
