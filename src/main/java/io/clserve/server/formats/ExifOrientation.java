package io.clserve.server.formats;

/**
 * How a picture is stored, against how it is shown. The constants are in the order of EXIF's
 * values.
 */
enum ExifOrientation {
  UPRIGHT(false, false, false),
  MIRRORED(false, true, false),
  UPSIDE_DOWN(false, true, true),
  FLIPPED(false, false, true),
  TRANSPOSED(true, false, false),
  TO_TURN_CLOCKWISE(true, false, true),
  TRANSVERSED(true, true, true),
  TO_TURN_ANTICLOCKWISE(true, true, false);

  private final boolean swapsAxes;
  private final boolean fromRight;
  private final boolean fromBottom;

  ExifOrientation(boolean swapsAxes, boolean fromRight, boolean fromBottom) {
    this.swapsAxes = swapsAxes;
    this.fromRight = fromRight;
    this.fromBottom = fromBottom;
  }

  static ExifOrientation of(long exifValue) {
    return exifValue >= 1 && exifValue <= values().length ? values()[(int) exifValue - 1] : UPRIGHT;
  }

  boolean swapsAxes() {
    return swapsAxes;
  }

  /** The stored column of the pixel that is shown at x and y. */
  int storedX(int x, int y, int storedWidth) {
    int along = swapsAxes ? y : x;
    return fromRight ? storedWidth - 1 - along : along;
  }

  int storedY(int x, int y, int storedHeight) {
    int along = swapsAxes ? x : y;
    return fromBottom ? storedHeight - 1 - along : along;
  }
}
