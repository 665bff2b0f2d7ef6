package io.clserve.server.formats;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The data of a value, still in the form it came in, and where it lies in the request's body. */
public sealed interface Content {
  /**
   * Numbers from JSON. They are parsed once their type is known.
   *
   * @param fault what is wrong with them, reported once the argument's name is known
   */
  record Numbers(Source texts, Shape shape, @Nullable String fault) implements Content {
    /** Gives the text of each number, in row-major order. */
    public interface Source {
      void forEach(Consumer<String> number);
    }
  }

  /**
   * Bytes without a type.
   *
   * @param items what they are made of, if their file says
   */
  record Raw(Binary bytes, @Nullable Items items) implements Content {
    public Raw(MemorySegment bytes) {
      this(new Binary.Plain(bytes), null);
    }
  }

  /**
   * Structs as JSON objects, which are read once their members are known.
   *
   * @param shape counts the objects
   * @param unknownField for a lone object, the field that shows that it is no value in long form
   */
  record Structs(
      TextReader.Position start, Shape shape, @Nullable String fault, @Nullable String unknownField)
      implements Content {
    /** The problem if it is given for what is no struct. */
    Problem misplaced(String name) {
      return unknownField != null
          ? Names.unknownField(unknownField, JsonValues.FIELDS)
          : Problem.argument(
              name,
              "has an object%s, which is no number. Only a kernel's struct is given by its fields."
                  .formatted(shape.rank() == 0 ? "" : " at index 0"));
    }
  }

  /**
   * Typed binary data.
   *
   * @param columnAxes how many of its first axes are in column-major order; the rest are innermost
   * @param complex whether its last axis has a real and an imaginary part
   */
  record Typed(
      Binary bytes, DType dtype, Shape shape, boolean bigEndian, int columnAxes, boolean complex)
      implements Content {
    public Typed(MemorySegment bytes, DType dtype, Shape shape, boolean bigEndian, int columnAxes) {
      this(new Binary.Plain(bytes), dtype, shape, bigEndian, columnAxes, false);
    }

    static Typed plain(Binary bytes, DType dtype, Shape shape) {
      return new Typed(bytes, dtype, shape, false, 0, false);
    }
  }

  /** A PNG or JPEG file, of which only the header has been read. */
  record Picture(MemorySegment file, DType dtype, Shape shape, ImageDecoder codec)
      implements Content {
    /** The same, with grey given as equal red, green and blue. */
    Picture inColour() {
      return shape.last() > 2
          ? this
          : new Picture(file, dtype, shape.withLast(shape.last() + 2), codec);
    }
  }
}
