package io.clserve.server.http;

import io.clserve.server.formats.ByteSink;
import io.clserve.server.formats.Download;
import io.clserve.server.settings.Limits;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A response's body. Shared memory goes to the socket without a copy on the heap. */
public final class ResponseSink extends ByteSink {
  private static final int CHUNK_BYTES = 1 << 20;

  private final ServletOutputStream out;
  private final @Nullable DirectSocket directSocket;
  private final MinTransferRate minRate;
  private long sent;

  /**
   * @param bytes the body's length, or {@link Download#UNKNOWN}
   */
  public ResponseSink(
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
    this.directSocket = DirectSocket.forBody(request, bytes);
    this.minRate = new MinTransferRate(limits);
  }

  @Override
  public void write(MemorySegment bytes) throws IOException {
    for (long at = 0; at < bytes.byteSize(); at += CHUNK_BYTES) {
      long count = Math.min(CHUNK_BYTES, bytes.byteSize() - at);
      ByteBuffer chunk = bytes.asSlice(at, count).asByteBuffer();
      if (directSocket != null && count >= DirectSocket.MIN_BYTES) {
        directSocket.write(out, chunk);
      } else {
        out.write(chunk);
      }
      sent += count;
      minRate.check(sent);
    }
  }
}
