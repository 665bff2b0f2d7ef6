package io.clserve.web;

import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request's body, all of which has arrived.
 *
 * @param parts empty unless it is a form
 */
record Body(Kind kind, Spool spool, List<Part> parts) implements AutoCloseable {
  /** What the Content-Type says. */
  enum Kind {
    JSON("application/json"),
    /** No type, plain text, or the type that curl gives when none is set. */
    UNSTATED("text/plain"),
    SAFETENSORS("application/x-safetensors"),
    FORM("multipart/form-data"),
    NPY("application/x-npy"),
    BYTES("application/octet-stream");

    final String mediaType;

    Kind(String mediaType) {
      this.mediaType = mediaType;
    }
  }

  /**
   * @param fileName null unless it was sent as a file
   * @param disposition the header that gave both names
   */
  record Part(String name, @Nullable String fileName, String disposition, long offset, long size) {}

  MemorySegment bytes() {
    return spool.bytes();
  }

  MemorySegment bytes(Part part) {
    return spool.bytes().asSlice(part.offset, part.size);
  }

  @Override
  public void close() {
    spool.close();
  }
}
