package io.clserve.protocol;

import io.clserve.model.ImageFormat;
import org.jspecify.annotations.Nullable;

/**
 * A buffer or image of a run.
 *
 * @param handle the resident buffer that it is, or {@link #TRANSIENT}
 * @param upload its contents; without any, transient storage starts as zeros
 * @param download where it goes afterwards, with room for {@link #GUARD_BYTES} more
 * @param written whether a step may write it
 */
public record Storage(
    long bytes,
    long handle,
    @Nullable ImageFormat image,
    @Nullable Span upload,
    @Nullable Span download,
    boolean written) {
  public static final long TRANSIENT = 0;

  /** The size of the zone behind each buffer that shows writes past its end. */
  public static final int GUARD_BYTES = 256;
}
