package io.clserve.formats;

import io.clserve.model.DType;
import io.clserve.model.Shape;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The data of a value, still in the form it came in. */
public sealed interface Content {
  /**
   * Numbers from JSON, as text with a comma after each. They are parsed once their type is known.
   *
   * @param fault what is wrong with them, told once the argument's name is known
   */
  record Numbers(MemorySegment text, Shape shape, @Nullable String fault) implements Content {}

  /**
   * Bytes without a type.
   *
   * @param itemBytes the size of one struct, if they came as structs, or else 0
   */
  record Raw(MemorySegment bytes, long itemBytes) implements Content {}

  /**
   * Typed binary data.
   *
   * @param columnAxes how many of its first axes are in column-major order; the rest are innermost
   */
  record Typed(MemorySegment bytes, DType dtype, Shape shape, boolean bigEndian, int columnAxes)
      implements Content {
    static Typed plain(MemorySegment bytes, DType dtype, Shape shape) {
      return new Typed(bytes, dtype, shape, false, 0);
    }
  }

  /** A PNG or JPEG file, of which only the header has been read. */
  record Picture(MemorySegment file, DType dtype, Shape shape, Pictures codec) implements Content {}
}
