package io.clserve.server.formats;

import java.lang.foreign.MemorySegment;
import java.util.regex.Pattern;

/**
 * Every guess about a body whose Content-Type says nothing, as when curl sets its own. A guess can
 * be wrong, so a new format gets a Content-Type and no place here.
 */
public final class ContentSniffer {
  private static final int OPENING_BYTES = 256;
  private static final Pattern JSON_VALUE =
      Pattern.compile("(?s)\\{\\s*\"\\w+\"\\s*:.*|\\[[-+\\w\\s.,\"\\[\\]]{2,}");
  private static final Pattern TABLE =
      Pattern.compile("(?s)(?=.*\\d[,;\\s]+[-+]?\\d)[\\p{Print}\\p{L}\\s]+");
  private static final Pattern MANGLED = Pattern.compile("source=.*|(?=.*(?://|#)).*+");

  private ContentSniffer() {}

  /** Whether it opens as a JSON object does. No OpenCL source does. */
  public static boolean isJsonObject(MemorySegment body) {
    return opening(body).startsWith("{");
  }

  /** Whether it is an argument value, and not bytes that happen to start with a bracket. */
  public static boolean isJsonValue(MemorySegment body) {
    return JSON_VALUE.matcher(opening(body)).matches();
  }

  /** Whether it is a picture or numbers as text, which nobody means as raw bytes. */
  public static boolean isEncoded(MemorySegment body) {
    return ImageDecoder.isBeyondChance(body)
        || isJsonValue(body)
        || TABLE.matcher(opening(body)).matches();
  }

  /** Whether a source is URL-encoded, or has lost line ends that it needs, as with curl -d. */
  public static boolean isMangled(String source) {
    return MANGLED.matcher(source).matches();
  }

  private static String opening(MemorySegment body) {
    return Texts.decode(body.asSlice(0, Math.min(body.byteSize(), OPENING_BYTES))).strip();
  }
}
