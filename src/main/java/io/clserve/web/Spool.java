package io.clserve.web;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import io.clserve.pool.Segment;
import io.clserve.pool.SharedMemory;
import io.clserve.settings.Limits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;

/** A request's body in shared memory. All of it lands here before any worker is involved. */
final class Spool implements AutoCloseable {
  private static final int CHUNK_BYTES = 1 << 20;
  private static final long FIRST_GUESS_BYTES = 64 << 10;

  /** Reads into a buffer, and returns the count, or -1 at the end. */
  interface Source {
    int read(ByteBuffer into) throws IOException;
  }

  /** A bound on a body's size, and how to refuse a body beyond it. */
  record Limit(long bytes, String what, String setting) {
    Problem exceeded() {
      return Problem.tooLarge(what, bytes, "bytes", setting);
    }
  }

  private final SharedMemory memory;
  private final Tenant tenant;
  private final Limit limit;
  private final Pace pace;
  private Segment segment;
  private long size;

  /**
   * @param declaredBytes the Content-Length, or -1
   */
  Spool(SharedMemory memory, Tenant tenant, long declaredBytes, Limit given, Limits limits)
      throws InterruptedException {
    this.memory = memory;
    this.tenant = tenant;
    this.limit =
        given.bytes <= memory.maxBytes()
            ? given
            : new Limit(memory.maxBytes(), given.what, "staging-memory");
    if (declaredBytes > limit.bytes) {
      throw limit.exceeded();
    }
    this.segment =
        memory.take(
            tenant,
            declaredBytes < 0 ? Math.min(FIRST_GUESS_BYTES, limit.bytes) : declaredBytes,
            limits.memoryWait());
    this.pace = new Pace(limits);
  }

  /** Appends all that the source has. Earlier slices of {@link #bytes} are not valid afterwards. */
  void append(Source source) throws IOException, InterruptedException {
    while (true) {
      long room = Math.min(segment.memory().byteSize(), limit.bytes) - size;
      ByteBuffer into =
          room > 0
              ? segment.memory().asSlice(size, Math.min(room, CHUNK_BYTES)).asByteBuffer()
              : ByteBuffer.allocate(1);
      int count = source.read(into);
      if (count < 0) {
        return;
      }
      if (room == 0 && count > 0) {
        grow();
        segment.memory().set(JAVA_BYTE, size, into.get(0));
      }
      size += count;
      pace.check(size);
    }
  }

  /** Does not wait for room, because two growing bodies could wait for each other. */
  private void grow() throws InterruptedException {
    if (size == limit.bytes) {
      throw limit.exceeded();
    }
    long most = memory.maxBytes() - segment.memory().byteSize();
    if (most <= size) {
      throw new Problem(
          Code.TOO_LARGE,
          "A body of more than %d bytes needs a Content-Length, or more clserve.limits.staging-memory."
              .formatted(size));
    }
    Segment larger =
        memory.take(tenant, Math.min(Math.min(size * 2, limit.bytes), most), Duration.ZERO);
    MemorySegment.copy(segment.memory(), 0, larger.memory(), 0, size);
    segment.close();
    segment = larger;
  }

  Tenant tenant() {
    return tenant;
  }

  long size() {
    return size;
  }

  MemorySegment bytes() {
    return segment.memory().asSlice(0, size);
  }

  Segment segment() {
    return segment;
  }

  @Override
  public void close() {
    segment.close();
  }
}
