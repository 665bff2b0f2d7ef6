package io.clserve.formats;

import java.io.IOException;

/**
 * A body to send.
 *
 * @param bytes its length, or {@link #UNKNOWN}
 */
public record Download(long bytes, Body body) {
  public static final long UNKNOWN = -1;

  /** Writes the body. */
  public interface Body {
    void writeTo(ByteSink out) throws IOException;
  }
}
