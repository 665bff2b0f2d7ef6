package io.clserve.server.formats;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Reader;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.io.input.BOMInputStream;

/**
 * Reads text from memory: UTF-8, or what a byte order mark says. A byte that is not valid becomes
 * U+FFFD. Unlike the JDK's readers, it can tell where in the bytes a character came from.
 */
final class TextReader extends Reader {
  private static final int MAX_CHARACTER_BYTES = 4;

  /** A place in a text, from which it can be read again. */
  record Position(MemorySegment bytes, Charset charset, long skippedChars) {
    TextReader open() {
      var reader = new TextReader(bytes, charset);
      Uncheck.apply(reader::skip, skippedChars);
      return reader;
    }
  }

  private final CharsetDecoder decoder;
  private MemorySegment rest;
  private long chars;
  private MemorySegment fromLastRead;
  private long charsBeforeLastRead;

  private TextReader(MemorySegment bytes, Charset charset) {
    this.decoder = charset.newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
    this.rest = bytes;
    this.fromLastRead = bytes;
  }

  static TextReader of(MemorySegment bytes) {
    var marked =
        BOMInputStream.builder()
            .setInputStream(new MemoryStream(bytes))
            .setByteOrderMarks(
                ByteOrderMark.UTF_8,
                ByteOrderMark.UTF_16LE,
                ByteOrderMark.UTF_16BE,
                ByteOrderMark.UTF_32LE,
                ByteOrderMark.UTF_32BE);
    ByteOrderMark mark = Uncheck.get(() -> marked.get().getBOM());
    return mark == null
        ? new TextReader(bytes, UTF_8)
        : new TextReader(bytes.asSlice(mark.length()), Charset.forName(mark.getCharsetName()));
  }

  @Override
  public int read(char[] into, int offset, int length) {
    if (rest.byteSize() == 0) {
      return -1;
    }
    fromLastRead = rest;
    charsBeforeLastRead = chars;
    long count = Math.min(rest.byteSize(), (long) length + MAX_CHARACTER_BYTES);
    var in = ByteBuffer.wrap(rest.asSlice(0, count).toArray(JAVA_BYTE));
    var out = CharBuffer.wrap(into, offset, length).slice();
    decoder.reset().decode(in, out, count == rest.byteSize());
    rest = rest.asSlice(in.position());
    chars += out.position();
    return out.position();
  }

  /** The position of a character that the last read gave, by its index in the whole text. */
  Position positionOf(long index) {
    return new Position(fromLastRead, decoder.charset(), index - charsBeforeLastRead);
  }

  @Override
  public void close() {}
}
