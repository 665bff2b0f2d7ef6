package io.clserve.formats;

import java.util.function.LongConsumer;
import java.util.function.Supplier;

/**
 * Tells whoever is reading a request how much of it is about to land on the heap. Data never does.
 */
public final class HeapUse {
  private static final ScopedValue<LongConsumer> METER = ScopedValue.newInstance();

  private HeapUse() {}

  /** The meter may wait, or throw to end the reading. */
  public static <T> T metered(LongConsumer meter, Supplier<T> reading) {
    return ScopedValue.where(METER, meter).call(reading::get);
  }

  static void add(long bytes) {
    METER.orElse(_ -> {}).accept(bytes);
  }
}
