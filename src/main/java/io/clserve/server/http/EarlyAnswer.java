package io.clserve.server.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.tomcat.util.net.NioChannel;
import org.apache.tomcat.util.net.SocketBufferHandler;
import org.apache.tomcat.util.net.SocketProperties;

/**
 * A connection's buffers, which let the start of an answer be sent before the answer is known.
 *
 * <p>A client that has hung up looks like one that has only closed its sending side and still
 * waits. Only a write tells them apart. Every answer starts with the same few bytes, so these can
 * be written early, and are then left out of what Tomcat sends. Unlike urgent data, they pass
 * through TLS and tunnels; unlike an interim answer, no client has to understand them.
 */
final class EarlyAnswer extends SocketBufferHandler {
  private static final byte[] START = "HTTP/1.1 ".getBytes(US_ASCII);

  private int sentBytes;

  EarlyAnswer(SocketProperties properties) {
    super(
        properties.getAppReadBufSize(),
        properties.getAppWriteBufSize(),
        properties.getDirectBuffer());
  }

  /** Sends one more byte, if any is left. To a client that is gone, the second fails. */
  void sendByte(NioChannel channel) throws IOException {
    if (sentBytes < START.length) {
      sentBytes += channel.write(ByteBuffer.wrap(START, sentBytes, 1));
    }
  }

  /** Tomcat calls this before it sends what it has buffered, which starts with the status line. */
  @Override
  public void configureWriteBufferForRead() {
    super.configureWriteBufferForRead();
    if (sentBytes > 0 && getWriteBuffer().hasRemaining()) {
      getWriteBuffer().position(sentBytes);
      sentBytes = 0;
    }
  }

  @Override
  public void reset() {
    super.reset();
    sentBytes = 0;
  }
}
