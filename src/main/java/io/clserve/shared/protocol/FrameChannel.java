package io.clserve.shared.protocol;

import io.clserve.shared.linux.AdaptiveSpin;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.linux.SystemCallException;
import io.clserve.shared.linux.UnixSocket;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/** Length-prefixed messages on a socket. One thread receives; one at a time sends. */
public final class FrameChannel<I, O> implements AutoCloseable {
  /** The longest message for {@link #sendAtOnce}. An empty socket always has room for it. */
  public static final int MAX_AT_ONCE_BYTES = 16 << 10;

  private static final int BUFFER_BYTES = 64 << 10;
  private static final long SEND_NANOS = Duration.ofSeconds(10).toNanos();
  private static final long RETRY_NANOS = 100_000;

  private final UnixSocket socket;
  private final Decoder<I> incoming;
  private final Codec<O> outgoing;
  private final int maxIncomingBytes;
  private final MemorySegment sendBuffer = Arena.ofAuto().allocate(BUFFER_BYTES);
  private final MemorySegment receiveBuffer = Arena.ofAuto().allocate(BUFFER_BYTES);
  private final ByteBuffer received = receiveBuffer.asByteBuffer().limit(0);
  private final AdaptiveSpin spin;
  private boolean closed;

  /**
   * @param spin how to look for the next message before going to sleep
   */
  public FrameChannel(
      UnixSocket socket, Decoder<I> incoming, Codec<O> outgoing, int maxIncomingBytes, Spin spin) {
    this.spin = new AdaptiveSpin(spin);
    this.socket = socket;
    this.incoming = incoming;
    this.outgoing = outgoing;
    this.maxIncomingBytes = maxIncomingBytes;
  }

  /** Sends a message, and with it a descriptor or {@link UnixSocket#NO_DESCRIPTOR}. */
  public void send(O message, int descriptor) throws IOException {
    sendEncoded(outgoing.encode(message), descriptor);
  }

  public synchronized void sendEncoded(byte[] payload, int descriptor) throws IOException {
    if (closed) {
      throw new EOFException();
    }
    ByteBuffer chunk = sendBuffer.asByteBuffer().putInt(payload.length);
    long deadline = System.nanoTime() + SEND_NANOS;
    int taken = 0;
    try {
      while (chunk.position() > 0 || taken < payload.length) {
        int more = Math.min(chunk.remaining(), payload.length - taken);
        chunk.put(payload, taken, more).flip();
        taken += more;
        int sent = (int) socket.send(sendBuffer.asSlice(0, chunk.limit()), descriptor);
        chunk.position(sent).compact();
        if (sent > 0) {
          descriptor = UnixSocket.NO_DESCRIPTOR;
        } else if (System.nanoTime() - deadline > 0) {
          throw new IOException("The other process stopped reading");
        } else {
          LockSupport.parkNanos(RETRY_NANOS);
        }
      }
    } catch (SystemCallException e) {
      throw new IOException(e);
    }
  }

  /** Sends an encoded message without waiting, and says whether all of it went. */
  public synchronized boolean sendAtOnce(byte[] payload) {
    int bytes = sendBuffer.asByteBuffer().putInt(payload.length).put(payload).position();
    try {
      return !closed
          && socket.send(sendBuffer.asSlice(0, bytes), UnixSocket.NO_DESCRIPTOR) == bytes;
    } catch (SystemCallException _) {
      return false;
    }
  }

  /**
   * Looks for the next message for the spin time, and says whether it is there. It looks by
   * reading, which spares each message a system call.
   */
  public boolean spinForMessage(IntConsumer descriptors) {
    return received.hasRemaining() || spin.until(() -> fill(descriptors, false) >= 0);
  }

  private long fill(IntConsumer descriptors, boolean wait) {
    long count = socket.receive(receiveBuffer, descriptors, wait);
    received.clear().limit((int) Math.max(0, count));
    return count;
  }

  /**
   * Waits for the next message. Descriptors that come with it go to the consumer, which must close
   * them.
   */
  public I receive(IntConsumer descriptors) throws IOException {
    int length = read(Integer.BYTES, descriptors).getInt();
    spin.arrived();
    if (length < 0 || length > maxIncomingBytes) {
      throw new IOException("A message of " + length + " bytes is over the limit");
    }
    return incoming.decode(read(length, descriptors));
  }

  private ByteBuffer read(int length, IntConsumer descriptors) throws IOException {
    var bytes = new byte[length];
    for (int done = 0; done < length; ) {
      if (!received.hasRemaining() && fill(descriptors, true) <= 0) {
        throw new EOFException();
      }
      int more = Math.min(received.remaining(), length - done);
      received.get(bytes, done, more);
      done += more;
    }
    return ByteBuffer.wrap(bytes);
  }

  /** Only the receiving thread may close, or it could read from a reused descriptor. */
  @Override
  public void close() {
    socket.shutdown();
    synchronized (this) {
      closed = true;
      socket.close();
    }
  }
}
