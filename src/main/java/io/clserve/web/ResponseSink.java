package io.clserve.web;

import io.clserve.formats.ByteSink;
import io.clserve.formats.Download;
import io.clserve.settings.Limits;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A response's body. Shared memory goes to the socket without a copy on the heap. */
final class ResponseSink extends ByteSink {
  private static final int CHUNK_BYTES = 1 << 20;

  private final ServletOutputStream out;
  private final @Nullable Wire wire;
  private final Pace pace;
  private long sent;

  /**
   * @param bytes the body's length, or {@link Download#UNKNOWN}
   */
  ResponseSink(
      HttpServletRequest request,
      HttpServletResponse response,
      Format format,
      long bytes,
      Limits limits)
      throws IOException {
    response.setContentType(format.mediaType);
    if (bytes != Download.UNKNOWN) {
      response.setContentLengthLong(bytes);
    }
    this.out = response.getOutputStream();
    this.wire =
        bytes >= Wire.MIN_BYTES && request.getServletConnection() instanceof Wire plain
            ? plain
            : null;
    this.pace = new Pace(limits);
  }

  @Override
  public void write(MemorySegment bytes) throws IOException {
    for (long at = 0; at < bytes.byteSize(); at += CHUNK_BYTES) {
      long count = Math.min(CHUNK_BYTES, bytes.byteSize() - at);
      ByteBuffer chunk = bytes.asSlice(at, count).asByteBuffer();
      if (wire != null && count >= Wire.MIN_BYTES) {
        wire.write(out, chunk);
      } else {
        out.write(chunk);
      }
      sent += count;
      pace.check(sent);
    }
  }
}
