package io.clserve.client;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** The primitive types that hold values, and NIO's operations on each. */
enum Storage {
  BYTE(Byte.BYTES),
  SHORT(Short.BYTES),
  INT(Integer.BYTES),
  LONG(Long.BYTES),
  FLOAT(Float.BYTES),
  DOUBLE(Double.BYTES);

  final int bytes;

  Storage(int bytes) {
    this.bytes = bytes;
  }

  Buffer allocate(int count) {
    return switch (this) {
      case BYTE -> ByteBuffer.allocate(count);
      case SHORT -> ShortBuffer.allocate(count);
      case INT -> IntBuffer.allocate(count);
      case LONG -> LongBuffer.allocate(count);
      case FLOAT -> FloatBuffer.allocate(count);
      case DOUBLE -> DoubleBuffer.allocate(count);
    };
  }

  /** The remaining bytes, as little-endian values. */
  Buffer view(ByteBuffer remaining) {
    ByteBuffer bytes = remaining.slice().order(LITTLE_ENDIAN);
    return switch (this) {
      case BYTE -> bytes;
      case SHORT -> bytes.asShortBuffer();
      case INT -> bytes.asIntBuffer();
      case LONG -> bytes.asLongBuffer();
      case FLOAT -> bytes.asFloatBuffer();
      case DOUBLE -> bytes.asDoubleBuffer();
    };
  }

  /** Moves so many values, and advances both buffers. */
  void copy(Buffer from, Buffer to, int count) {
    Buffer part = from.slice(from.position(), count);
    switch (this) {
      case BYTE -> ((ByteBuffer) to).put((ByteBuffer) part);
      case SHORT -> ((ShortBuffer) to).put((ShortBuffer) part);
      case INT -> ((IntBuffer) to).put((IntBuffer) part);
      case LONG -> ((LongBuffer) to).put((LongBuffer) part);
      case FLOAT -> ((FloatBuffer) to).put((FloatBuffer) part);
      case DOUBLE -> ((DoubleBuffer) to).put((DoubleBuffer) part);
    }
    from.position(from.position() + count);
  }
}
