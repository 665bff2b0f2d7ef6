package io.clserve.server.http;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentPool;
import io.clserve.server.memory.SegmentRange;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.apache.commons.io.function.IOFunction;

/** A request's body in shared memory. All of it lands here before any worker is involved. */
final class BodyBuffer implements AutoCloseable {
  private static final int CHUNK_BYTES = 1 << 20;
  private static final long FIRST_GUESS_BYTES = 64 << 10;

  /** A bound on a body's size, and how to refuse a body beyond it. */
  record Limit(long bytes, String what, String setting) {
    Problem exceeded() {
      return Problem.tooLarge(what, bytes, "bytes", setting);
    }
  }

  private final SegmentPool memory;
  private final Tenant tenant;
  private final Limit limit;
  private final MinTransferRate minRate;
  private Segment segment;
  private long size;

  /**
   * @param declaredBytes the Content-Length, or -1
   */
  BodyBuffer(SegmentPool memory, Tenant tenant, long declaredBytes, Limit given, Limits limits)
      throws InterruptedException {
    this.memory = memory;
    this.tenant = tenant;
    this.limit =
        given.bytes <= memory.budget().maxBytes()
            ? given
            : new Limit(memory.budget().maxBytes(), given.what, "staging-memory");
    if (declaredBytes > limit.bytes) {
      throw limit.exceeded();
    }
    this.segment =
        memory.take(
            tenant, declaredBytes < 0 ? Math.min(FIRST_GUESS_BYTES, limit.bytes) : declaredBytes);
    this.minRate = new MinTransferRate(limits);
  }

  /** Appends all that the source has, which reads as a channel does. */
  void append(IOFunction<ByteBuffer, Integer> source) throws IOException, InterruptedException {
    while (true) {
      long room = Math.min(segment.memory().byteSize(), limit.bytes) - size;
      ByteBuffer into =
          room > 0
              ? segment.memory().asSlice(size, Math.min(room, CHUNK_BYTES)).asByteBuffer()
              : ByteBuffer.allocate(1);
      int count = source.apply(into);
      if (count < 0) {
        return;
      }
      if (room == 0 && count > 0) {
        grow();
        segment.memory().set(JAVA_BYTE, size, into.get(0));
      }
      size += count;
      minRate.check(size);
    }
  }

  /** Does not wait for room, because two growing bodies could wait for each other. */
  private void grow() {
    if (size == limit.bytes) {
      throw limit.exceeded();
    }
    long most = memory.budget().maxBytes() - segment.memory().byteSize();
    if (most <= size) {
      throw new Problem(
          Code.TOO_LARGE,
          "A body of more than %d bytes needs a Content-Length, or more clserve.limits.staging-memory."
              .formatted(size));
    }
    long bytes = Math.min(Math.min(size * 2, limit.bytes), most);
    Segment larger = memory.tryTake(tenant, bytes).orElseThrow(() -> memory.budget().noRoom(bytes));
    MemorySegment.copy(segment.memory(), 0, larger.memory(), 0, size);
    segment.close();
    segment = larger;
  }

  long size() {
    return size;
  }

  /** What has arrived. The caller closes its segment. */
  SegmentRange retain() {
    return new SegmentRange(segment.retain(), 0, size);
  }

  @Override
  public void close() {
    segment.close();
  }
}
