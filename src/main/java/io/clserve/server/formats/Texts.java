package io.clserve.server.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import org.apache.commons.io.function.Uncheck;

/** Turns bytes into text, as a {@link TextReader} does, and back. */
public final class Texts {
  private Texts() {}

  public static String decode(MemorySegment bytes) {
    var text = new TextCollector(_ -> {}, HeapMeter::add);
    Uncheck.apply(TextReader.of(bytes)::transferTo, text);
    return text.toString();
  }

  public static MemorySegment encode(String text) {
    return MemorySegment.ofArray(text.getBytes(UTF_8));
  }
}
