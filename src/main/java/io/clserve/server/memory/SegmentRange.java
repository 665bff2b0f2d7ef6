package io.clserve.server.memory;

import io.clserve.shared.protocol.Span;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** A part of a segment. */
public record SegmentRange(Segment segment, long offset, long bytes) {
  /** The place of memory that is a slice of the segment's, if it is one. */
  public static Optional<SegmentRange> of(Segment segment, MemorySegment slice) {
    long offset = slice.address() - segment.memory().address();
    return slice.isNative()
            && offset >= 0
            && offset + slice.byteSize() <= segment.memory().byteSize()
        ? Optional.of(new SegmentRange(segment, offset, slice.byteSize()))
        : Optional.empty();
  }

  public MemorySegment memory() {
    return segment.memory().asSlice(offset, bytes);
  }

  public Span span() {
    return new Span(segment.id(), offset, bytes);
  }
}
