package io.clserve.server.formats;

import org.apache.commons.io.function.IOConsumer;

/**
 * A body to send.
 *
 * @param bytes its length, or {@link #UNKNOWN}
 */
public record Download(long bytes, IOConsumer<ByteSink> body) {
  public static final long UNKNOWN = -1;
}
