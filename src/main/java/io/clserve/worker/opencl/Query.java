package io.clserve.worker.opencl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jocl.Pointer;
import org.jspecify.annotations.Nullable;

/** One of the {@code clGet...Info} functions, bound to an object. */
record Query(String function, Call call) {
  interface Call {
    int get(int name, long size, @Nullable Pointer value, long @Nullable [] sizeReturned);
  }

  ByteBuffer bytes(int name) {
    return ByteBuffer.wrap(array(name)).order(ByteOrder.nativeOrder());
  }

  byte[] array(int name) {
    var size = new long[1];
    ClException.check(function, call.get(name, 0, null, size));
    var value = new byte[Math.toIntExact(size[0])];
    if (value.length > 0) {
      ClException.check(function, call.get(name, value.length, Pointer.to(value), null));
    }
    return value;
  }

  String text(int name) {
    return new String(array(name), UTF_8).replace("\0", "").strip();
  }

  List<String> words(int name) {
    return Arrays.stream(text(name).split("\\s+")).filter(word -> !word.isEmpty()).toList();
  }

  /** An unsigned number of 32 or 64 bits. */
  long number(int name) {
    ByteBuffer value = bytes(name);
    return value.remaining() == Integer.BYTES
        ? Integer.toUnsignedLong(value.getInt())
        : value.getLong();
  }

  List<Long> sizes(int name) {
    LongBuffer values = bytes(name).asLongBuffer();
    return IntStream.range(0, values.remaining()).mapToObj(values::get).toList();
  }

  /** Null where the driver does not know the name, as with one newer than its version. */
  static <T> @Nullable T optional(Supplier<T> query) {
    try {
      return query.get();
    } catch (ClException _) {
      return null;
    }
  }
}
