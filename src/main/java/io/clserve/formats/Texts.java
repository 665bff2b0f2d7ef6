package io.clserve.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import org.apache.commons.io.input.XmlStreamReader;

/**
 * Turns bytes into text: UTF-8, or what a byte order mark says. A byte that is not valid becomes
 * U+FFFD.
 */
public final class Texts {
  private Texts() {}

  static Reader reader(MemorySegment bytes) throws IOException {
    return XmlStreamReader.builder().setInputStream(new MemoryStream(bytes)).get();
  }

  public static String decode(MemorySegment bytes) {
    try (Reader reader = reader(bytes)) {
      var text = new TextCollector(_ -> {}, HeapUse::add);
      reader.transferTo(text);
      return text.toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Text as memory that can be parsed in place. */
  public static MemorySegment encode(String text) {
    return MemorySegment.ofArray(text.getBytes(UTF_8));
  }
}
