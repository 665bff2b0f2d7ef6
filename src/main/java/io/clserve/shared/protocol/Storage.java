package io.clserve.shared.protocol;

import io.clserve.shared.model.ImageFormat;
import org.jspecify.annotations.Nullable;

/**
 * A buffer or image of a run.
 *
 * @param handle the resident buffer that it is, or {@link #TRANSIENT}
 * @param upload its contents; without any, transient storage starts as zeros
 * @param download where it goes afterwards, with room for {@link #GUARD_BYTES} more
 * @param written whether a step may write it
 * @param origin the resident buffer of which it starts as a copy, or {@link #TRANSIENT} for none
 */
public record Storage(
    long bytes,
    long handle,
    @Nullable ImageFormat image,
    @Nullable Span upload,
    @Nullable Span download,
    boolean written,
    long origin) {
  public static final long TRANSIENT = 0;

  /** The size of the zone behind each buffer that shows writes past its end. */
  public static final int GUARD_BYTES = 256;

  public Storage(
      long bytes,
      long handle,
      @Nullable ImageFormat image,
      @Nullable Span upload,
      @Nullable Span download,
      boolean written) {
    this(bytes, handle, image, upload, download, written, TRANSIENT);
  }

  /** Whether it is a resident buffer that the run neither changes nor moves. */
  public boolean isOnlyRead() {
    return handle != TRANSIENT
        && origin == TRANSIENT
        && !written
        && upload == null
        && download == null;
  }

  public boolean usesResident() {
    return handle != TRANSIENT || origin != TRANSIENT;
  }
}
