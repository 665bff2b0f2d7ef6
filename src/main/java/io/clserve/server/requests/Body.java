package io.clserve.server.requests;

import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentRange;
import io.clserve.shared.model.Tenant;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request's body, all of which has arrived.
 *
 * @param parts empty unless it is a form
 */
public record Body(Kind kind, Tenant tenant, SegmentRange range, List<Part> parts)
    implements AutoCloseable {
  /** What the Content-Type says. */
  public enum Kind {
    JSON("application/json"),
    /** No type, plain text, or the type that curl gives when none is set. */
    UNSTATED("text/plain"),
    SAFETENSORS("application/x-safetensors"),
    FORM("multipart/form-data"),
    NPY("application/x-npy"),
    BYTES("application/octet-stream");

    public final String mediaType;

    Kind(String mediaType) {
      this.mediaType = mediaType;
    }
  }

  /**
   * A part of a form.
   *
   * @param fileName null unless it was sent as a file
   * @param disposition the header that gave both names
   */
  public record Part(
      String name, @Nullable String fileName, String disposition, long offset, long size) {}

  /** Whoever needs the request's data for longer than the body is open retains this. */
  public Segment segment() {
    return range.segment();
  }

  /** The same bytes, as a form that has them as its one part, or no part if there are none. */
  public Body asPart(String name) {
    return new Body(
        Kind.FORM,
        tenant,
        range,
        range.bytes() == 0 ? List.of() : List.of(new Part(name, null, "", 0, range.bytes())));
  }

  /** Whether a route that takes JSON reads it as that. */
  public boolean isJson() {
    return kind == Kind.JSON || kind == Kind.UNSTATED;
  }

  public MemorySegment bytes() {
    return range.memory();
  }

  public MemorySegment bytes(Part part) {
    return range.memory().asSlice(part.offset, part.size);
  }

  @Override
  public void close() {
    segment().close();
  }
}
