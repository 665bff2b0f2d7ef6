package io.clserve.server.web;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.buffers.Placement;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.buffers.Transfers;
import io.clserve.server.cluster.ReplicaRouter;
import io.clserve.server.devices.Device;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Content;
import io.clserve.server.formats.ContentSniffer;
import io.clserve.server.formats.Npy;
import io.clserve.server.http.BodyReader;
import io.clserve.server.http.Preconditions;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.pool.Caller;
import io.clserve.server.requests.Body;
import io.clserve.server.requests.RequestParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.URI;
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

@RestController
@RequestMapping("/v1/buffers")
record BufferController(
    BodyReader bodyReader,
    Buffers buffers,
    Transfers transfers,
    Placement placement,
    RequestParser requests,
    ReplicaRouter router,
    MemoryBudgets budgets,
    Limits limits) {
  private static final List<Body.Kind> KINDS =
      List.of(
          Body.Kind.BYTES,
          Body.Kind.NPY,
          Body.Kind.SAFETENSORS,
          Body.Kind.JSON,
          Body.Kind.UNSTATED);
  private static final List<String> TAKEN_AS_RAW =
      List.of(
          "The body was taken as raw bytes, though its Content-Type does not say so. If it is raw,"
              + " send 'Content-Type: application/octet-stream'. If it is a file such as npz, CSV"
              + " or safetensors, its headers and text were stored too, and are not its values:"
              + " create a buffer from npy, JSON, or 'Content-Type: application/x-safetensors'.");

  record Listing(List<?> buffers) {}

  @PostMapping
  ResponseEntity<BufferAnswer> create(
      Caller caller, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException {
    Device device = placement.choose(caller.tenant(), QueryString.of(request).selector(), Map.of());
    try (Body body = bodyReader.receive(request, caller.tenant(), KINDS)) {
      ArgumentValue value = value(body);
      boolean isRaw = value == null;
      if (value == null) {
        requireRaw(body);
        value = ArgumentValue.of(new Content.Raw(body.bytes()));
      }
      ResidentBuffer buffer = transfers.create(caller, device, value, body.segment());
      List<String> warnings = isRaw ? warnOfRaw(body, response) : List.of();
      return ResponseEntity.created(URI.create("/v1/buffers/" + buffer.id()))
          .contentType(MediaType.APPLICATION_JSON)
          .body(BufferAnswer.of(buffer, warnings));
    }
  }

  /** The value that a body holds, or null if it is raw bytes. */
  private @Nullable ArgumentValue value(Body body) throws InterruptedException {
    MemorySegment bytes = body.bytes();
    return switch (body.kind()) {
      case JSON -> requests.readValue(body);
      case SAFETENSORS -> requests.readTensor(body);
      case NPY -> ArgumentValue.of(Npy.read("body", bytes));
      default -> {
        if (Npy.is(bytes)) {
          yield ArgumentValue.of(Npy.read("body", bytes));
        }
        yield body.kind() == Body.Kind.UNSTATED && ContentSniffer.isJsonValue(bytes)
            ? requests.readValue(body)
            : null;
      }
    };
  }

  private static List<String> warnOfRaw(Body body, HttpServletResponse response) {
    List<String> warnings = body.kind() == Body.Kind.UNSTATED ? TAKEN_AS_RAW : List.of();
    warnings.forEach(warning -> response.addHeader(ResultWriter.WARNING_HEADER, warning));
    return warnings;
  }

  private static void requireRaw(Body body) {
    if (body.kind() == Body.Kind.UNSTATED && ContentSniffer.isEncoded(body.bytes())) {
      throw new Problem(
          Code.UNSUPPORTED_FORMAT,
          "The body looks like a picture or like numbers as text, and would be stored as its raw"
              + " bytes. Send the values' bytes, or say 'Content-Type: application/octet-stream' if"
              + " these are the bytes that you mean.");
    }
  }

  @GetMapping
  Listing list(Caller caller, HttpServletRequest request) throws InterruptedException {
    List<?> own = buffers.list(caller.tenant()).stream().map(BufferAnswer::of).toList();
    return new Listing(router.list(caller.tenant(), "buffers", own, "id", request));
  }

  @GetMapping("/{id}")
  BufferAnswer describe(Caller caller, @PathVariable String id) {
    return BufferAnswer.of(buffers.find(caller.tenant(), id));
  }

  @DeleteMapping("/{id}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void delete(Caller caller, @PathVariable String id, HttpServletRequest request) {
    // Only on request, because finding a lost buffer fails, while deleting it does not.
    if (request.getHeader(HttpHeaders.IF_MATCH) != null
        || request.getHeader(HttpHeaders.IF_NONE_MATCH) != null) {
      new Preconditions(request, buffers.find(caller.tenant(), id).contents().version())
          .requireForChange();
    }
    buffers.delete(caller.tenant(), id);
  }

  @PutMapping("/{id}/data")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void write(
      Caller caller,
      @PathVariable String id,
      HttpServletRequest request,
      HttpServletResponse response)
      throws InterruptedException {
    if (request.getHeader(HttpHeaders.CONTENT_RANGE) != null) {
      throw Problem.request(
          "Content-Range", "Say where the bytes go with ?offset=, not with Content-Range.");
    }
    long offset = QueryString.of(request, "offset").whole("offset", 0);
    Transfers.requireWithin(
        buffers.find(caller.tenant(), id), offset, Math.max(0, request.getContentLengthLong()));
    try (Body body =
        bodyReader.receive(
            request, caller.tenant(), List.of(Body.Kind.BYTES, Body.Kind.UNSTATED))) {
      requireRaw(body);
      if (Npy.is(body.bytes())) {
        throw new Problem(
            Code.UNSUPPORTED_FORMAT,
            "This route overwrites bytes, and the body is an npy file, whose header would be"
                + " written too. Send the array's bytes.");
      }
      long version =
          transfers.write(
              caller,
              buffers.find(caller.tenant(), id),
              offset,
              body.range(),
              true,
              replaced -> new Preconditions(request, replaced).requireForChange());
      response.setHeader(HttpHeaders.ETAG, Preconditions.etag(version));
      warnOfRaw(body, response);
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
    var download = new BufferDownload(buffer, request, response, limits);
    transfers.read(caller, buffer, download.maxPieceBytes(budgets.results().budget()), download);
  }
}
