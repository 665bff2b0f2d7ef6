package io.clserve.shared.protocol;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Reads one whole message. */
public interface Decoder<T> {
  T decode(ByteBuffer bytes) throws IOException;
}
