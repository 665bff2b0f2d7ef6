package io.clserve.web;

import jakarta.servlet.ServletConnection;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.coyote.Request;
import org.apache.tomcat.util.net.ApplicationBufferHandler;
import org.apache.tomcat.util.net.NioEndpoint;

/**
 * A plain HTTP/1.1 connection whose large bodies move straight between the socket and shared
 * memory. Tomcat's streams copy each byte three times, a few KiB to a system call. They still do
 * all waiting, and so keep their time-outs.
 */
record Wire(NioEndpoint.NioSocketWrapper socket, Request request) implements ServletConnection {
  /** Below this, the streams are as fast. */
  static final int MIN_BYTES = 64 << 10;

  private static final int WAITING_WRITE_BYTES = 4 << 10;

  /** Reads the next bytes of a body that has a Content-Length. */
  int read(ServletInputStream stream, ByteBuffer into) throws IOException {
    long left = request.getContentLengthLong() - request.getBytesRead();
    if (left > 0
        && stream.available() == 0
        && socket.getSocketBufferHandler().isReadBufferEmpty()) {
      ByteBuffer window = into.slice(into.position(), (int) Math.min(left, into.remaining()));
      int count = socket.getSocket().read(window);
      if (count > 0) {
        socket.updateLastRead();
        countAsRead(window.flip());
        into.position(into.position() + count);
        return count;
      }
    }
    return stream.read(into);
  }

  /** Passes the bytes through Tomcat's input uncopied, so that it knows where the body ends. */
  private void countAsRead(ByteBuffer bytes) throws IOException {
    var input = (ApplicationBufferHandler) request.getInputBuffer();
    ByteBuffer own = input.getByteBuffer();
    input.setByteBuffer(bytes);
    try {
      request.doRead(ApplicationBufferHandler.EMPTY);
    } finally {
      input.setByteBuffer(own);
    }
  }

  void write(ServletOutputStream stream, ByteBuffer bytes) throws IOException {
    stream.flush();
    // Tomcat chunks or compresses a body that has no length by now, and drops the body of a HEAD.
    if (request.getResponse().getContentLengthLong() < 0 || request.getMethod().equals("HEAD")) {
      stream.write(bytes);
      return;
    }
    while (bytes.hasRemaining()) {
      int count = socket.getSocket().write(bytes);
      socket.updateLastWrite();
      if (count == 0) {
        int waiting = Math.min(bytes.remaining(), WAITING_WRITE_BYTES);
        stream.write(bytes.slice(bytes.position(), waiting));
        stream.flush();
        bytes.position(bytes.position() + waiting);
      }
    }
  }

  @Override
  public String getConnectionId() {
    return plain().getConnectionId();
  }

  @Override
  public String getProtocol() {
    return plain().getProtocol();
  }

  @Override
  public String getProtocolConnectionId() {
    return plain().getProtocolConnectionId();
  }

  @Override
  public boolean isSecure() {
    return false;
  }

  private ServletConnection plain() {
    return socket.getServletConnection("http/1.1", "");
  }
}
