package io.clserve.server.formats;

import io.clserve.shared.model.Scalars;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;

/** Values that came from a device. */
public record Tensor(Layout layout, MemorySegment memory) {
  /** The bits of the value at a flat position of its shape. */
  long bits(long position) {
    return Scalars.read(
        memory, layout.dtype(), layout.padded() ? position + position / 3 : position);
  }

  /** Whether it has values, and each is NaN. */
  public boolean isAllNaN() {
    long count = layout.shape().count();
    return layout.dtype().isFloat()
        && count > 0
        && LongStream.range(0, count)
            .allMatch(at -> Double.isNaN(Scalars.toDouble(layout.dtype(), bits(at))));
  }

  public long valueBytes() {
    return layout.shape().count() * layout.dtype().bytes();
  }

  /** Writes its values without their padding. */
  public void writeValues(ByteSink out) throws IOException {
    if (!layout.padded()) {
      out.write(memory);
      return;
    }
    int size = layout.dtype().bytes();
    long vectors = layout.shape().count() / 3;
    int batch = 4096;
    var packed = MemorySegment.ofArray(new byte[batch * 3 * size]);
    for (long first = 0; first < vectors; first += batch) {
      long count = Math.min(batch, vectors - first);
      for (long i = 0; i < count; i++) {
        MemorySegment.copy(memory, (first + i) * 4 * size, packed, i * 3 * size, 3L * size);
      }
      out.write(packed.asSlice(0, count * 3 * size));
    }
  }
}
