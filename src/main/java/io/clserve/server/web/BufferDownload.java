package io.clserve.server.web;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.buffers.Transfers;
import io.clserve.server.formats.Download;
import io.clserve.server.formats.Encoding;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.Layout;
import io.clserve.server.formats.Npy;
import io.clserve.server.formats.Tensor;
import io.clserve.server.http.ByteRange;
import io.clserve.server.http.Format;
import io.clserve.server.http.Preconditions;
import io.clserve.server.http.ResponseSink;
import io.clserve.server.memory.Budget;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.ElementType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import tools.jackson.core.JsonGenerator;

/**
 * Sends a resident buffer's contents. The answer starts with the first piece, so that an earlier
 * failure is answered as a problem.
 */
final class BufferDownload implements Transfers.Reader {
  private static final List<Format> FORMATS = List.of(Format.BYTES, Format.NPY, Format.JSON);
  private static final long PIECE_BYTES = 64 << 20;

  private final HttpServletRequest request;
  private final HttpServletResponse response;
  private final Limits limits;
  private final long bytes;
  private final Layout layout;
  private final Format format;
  private long version;
  private @Nullable ByteRange range;
  private @Nullable ResponseSink sink;

  BufferDownload(
      ResidentBuffer buffer,
      HttpServletRequest request,
      HttpServletResponse response,
      Limits limits) {
    this.request = request;
    this.response = response;
    this.limits = limits;
    bytes = buffer.bytes();
    layout =
        requireNonNullElse(
            buffer.layout(), Layout.ofBytes(ElementType.named("void"), buffer.bytes()));
    format = Format.choose(request, FORMATS);
    if (format == Format.NPY) {
      Npy.requireWritable(layout.dtype());
    }
  }

  /** JSON is written from one piece. */
  long maxPieceBytes(Budget budget) {
    return format == Format.JSON ? Long.MAX_VALUE : Math.min(PIECE_BYTES, budget.maxBytes());
  }

  @Override
  public ByteRange select(long current) {
    version = current;
    var conditions = new Preconditions(request, version);
    conditions.requireMatch();
    range =
        conditions.isCached()
            ? new ByteRange(0, 0, 0, false)
            : ByteRange.of(format == Format.BYTES ? conditions.range() : null, bytes, response);
    return range;
  }

  @Override
  public void take(MemorySegment piece) throws IOException {
    if (sink != null) {
      sink.write(piece);
      return;
    }
    response.setHeader(HttpHeaders.ETAG, Preconditions.etag(version));
    if (new Preconditions(request, version).isCached()) {
      response.setStatus(HttpServletResponse.SC_NOT_MODIFIED);
    } else if (format == Format.JSON) {
      var body = new ResponseSink(request, response, format, Download.UNKNOWN, limits);
      try (JsonGenerator out = JsonOutput.MAPPER.createGenerator(body)) {
        JsonOutput.write(out, new Tensor(layout, piece), Encoding.NESTED);
      }
    } else {
      byte[] header = format == Format.NPY ? Npy.header(layout) : new byte[0];
      requireNonNull(range).announce(response);
      sink = new ResponseSink(request, response, format, header.length + range.bytes(), limits);
      sink.write(header);
      sink.write(piece);
    }
  }
}
