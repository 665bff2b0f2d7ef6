package io.clserve.server.formats;

import java.io.Writer;
import java.util.function.LongConsumer;

/** Builds a string, and reports each piece before it is added, so that a limit can refuse it. */
final class TextCollector extends Writer {
  private final StringBuilder text = new StringBuilder();
  private final LongConsumer length;
  private final LongConsumer moreBytes;
  private boolean wide;

  /**
   * @param length is told how many characters there will be
   * @param moreBytes is told how much the string will grow
   */
  TextCollector(LongConsumer length, LongConsumer moreBytes) {
    this.length = length;
    this.moreBytes = moreBytes;
  }

  @Override
  public void write(char[] chars, int offset, int count) {
    length.accept(text.length() + (long) count);
    // One character beyond Latin-1 makes a string take two bytes for each.
    for (int at = offset; !wide && at < offset + count; at++) {
      if (chars[at] > 0xff) {
        wide = true;
        moreBytes.accept(text.length());
      }
    }
    moreBytes.accept(wide ? 2L * count : count);
    text.append(chars, offset, count);
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}

  @Override
  public String toString() {
    return text.toString();
  }
}
