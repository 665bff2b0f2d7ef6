package io.clserve.server.http;

import jakarta.servlet.ServletConnection;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.coyote.ActionCode;
import org.apache.coyote.Request;
import org.apache.tomcat.util.net.ApplicationBufferHandler;
import org.apache.tomcat.util.net.NioEndpoint;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/1.1 connection, past Tomcat's streams. Without TLS, large bodies move straight between
 * the socket and shared memory. Tomcat's streams copy each byte three times, a few KiB to a system
 * call. They still do all waiting, and so keep their time-outs.
 */
record DirectSocket(NioEndpoint.NioSocketWrapper socket, Request request)
    implements ServletConnection {
  /** Below this, the streams are as fast. */
  static final int MIN_BYTES = 64 << 10;

  private static final int WAITING_WRITE_BYTES = 4 << 10;

  /** The socket to move a body of this size on, or null where the streams must do it. */
  static @Nullable DirectSocket forBody(HttpServletRequest request, long bytes) {
    return bytes >= MIN_BYTES
            && request.getServletConnection() instanceof DirectSocket socket
            && !socket.isSecure()
        ? socket
        : null;
  }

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

  /**
   * Says, without waiting, whether the client is gone. It takes two probes to see a plain close.
   */
  boolean probeForHangUp() {
    try {
      if (hasInputEnded() && socket.getSocketBufferHandler() instanceof EarlyAnswer answer) {
        answer.sendByte(socket.getSocket());
      }
      return false;
    } catch (IOException _) {
      return true;
    }
  }

  private boolean hasInputEnded() throws IOException {
    try {
      // What this reads, such as a next request, stays in the connection's buffer.
      socket.isReadyForRead();
      return false;
    } catch (EOFException _) {
      return true;
    }
  }

  /** Has Tomcat close the connection without an answer. */
  void abort() {
    request.getResponse().action(ActionCode.CLOSE_NOW, null);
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
    return plain().isSecure();
  }

  private ServletConnection plain() {
    return socket.getServletConnection("http/1.1", "");
  }
}
