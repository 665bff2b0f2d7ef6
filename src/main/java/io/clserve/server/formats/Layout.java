package io.clserve.server.formats;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Shape;

/**
 * How values lie on the device.
 *
 * @param padded whether every three values are followed by a slot that the shape does not count
 */
public record Layout(DType dtype, Shape shape, boolean padded) {
  public long bytes() {
    return (padded ? shape.count() / 3 * 4 : shape.count()) * dtype.bytes();
  }

  /** The same bytes, with a shape that counts the padding. */
  public Layout asOnDevice() {
    if (!padded) {
      return this;
    }
    return new Layout(
        dtype,
        shape.rank() > 1 && shape.last() == 3 ? shape.withLast(4) : Shape.of(shape.count() / 3, 4),
        false);
  }

  /** Whether three-wide vectors can be read from it. */
  public boolean holdsPaddedVectors() {
    return padded || (shape.rank() > 1 && shape.last() == 4);
  }

  /** The layout of so many bytes of a type's elements. Structs are plain bytes. */
  public static Layout ofBytes(ElementType element, long bytes) {
    DType dtype = element.dtype();
    if (dtype == null) {
      return new Layout(DType.UINT8, Shape.of(bytes), false);
    }
    long count = bytes / element.bytes();
    return new Layout(
        dtype,
        element.width() == 1 ? Shape.of(count) : Shape.of(count, element.width()),
        element.width() == 3);
  }
}
