package io.clserve.shared.protocol;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A few bytes inside a message, compared by content. Nobody changes the array. */
public final class Bytes {
  private final byte[] array;

  public Bytes(byte[] array) {
    this.array = array;
  }

  public byte[] array() {
    return array;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Bytes bytes && Arrays.equals(array, bytes.array);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(array);
  }
}
