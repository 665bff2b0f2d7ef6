package io.clserve.server.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.shared.model.Shape;
import java.lang.foreign.MemorySegment;

/**
 * Contents without their data. An outline fits a kernel just as its content does, and equals any
 * other of the same form, so a plan that was made from it serves all such contents.
 */
public final class Outlines {
  private static final Content.Numbers.Source NO_NUMBERS = _ -> {};
  private static final TextReader.Position NOWHERE =
      new TextReader.Position(MemorySegment.NULL, UTF_8, 0);

  /** It leaves its target as it is. */
  private record Blank(long byteSize) implements Binary {
    @Override
    public void copyTo(MemorySegment target) {}
  }

  private Outlines() {}

  public static Content of(Content content) {
    return switch (content) {
      case Content.Numbers(_, Shape shape, String fault) ->
          new Content.Numbers(NO_NUMBERS, shape, fault);
      case Content.Structs(_, Shape shape, String fault, String unknownField) ->
          new Content.Structs(NOWHERE, shape, fault, unknownField);
      case Content.Raw raw -> new Content.Raw(new Blank(raw.bytes().byteSize()), raw.items());
      case Content.Typed typed -> withBytes(typed, new Blank(typed.bytes().byteSize()));
      case Content.Picture picture -> withFile(picture, MemorySegment.NULL);
    };
  }

  public static Content ofNumbers(Shape shape) {
    return new Content.Numbers(NO_NUMBERS, shape, null);
  }

  public static Content ofBytes(long bytes) {
    return new Content.Raw(new Blank(bytes), null);
  }

  /**
   * What matching a type has made of an outline, with the data of a content that has that outline.
   */
  static Content filled(Content matched, Content data) {
    return switch (data) {
      case Content.Numbers _, Content.Structs _ -> data;
      case Content.Raw raw -> withBytes((Content.Typed) matched, raw.bytes());
      case Content.Typed typed -> withBytes((Content.Typed) matched, typed.bytes());
      case Content.Picture picture -> withFile((Content.Picture) matched, picture.file());
    };
  }

  private static Content withBytes(Content.Typed typed, Binary bytes) {
    return new Content.Typed(
        bytes,
        typed.dtype(),
        typed.shape(),
        typed.bigEndian(),
        typed.columnAxes(),
        typed.complex());
  }

  private static Content withFile(Content.Picture picture, MemorySegment file) {
    return new Content.Picture(file, picture.dtype(), picture.shape(), picture.codec());
  }
}
