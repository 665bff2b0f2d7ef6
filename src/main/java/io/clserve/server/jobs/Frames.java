package io.clserve.server.jobs;

import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.MemoryStream;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import org.apache.commons.io.IOUtils;
import tools.jackson.core.JacksonException;

/**
 * The form of a job's files: frames, one after another. A frame is its length and that length's
 * complement, as big-endian longs, then its bytes, and then their CRC-32C as an int.
 *
 * <p>These are streams, because the interrupt that cancels a job would close a channel.
 */
final class Frames {
  private static final int OVERHEAD_BYTES = 2 * Long.BYTES + Integer.BYTES;
  private static final int PIECE_BYTES = 256 << 10;

  private Frames() {}

  /** A file is not as it was written. */
  static final class Damaged extends IOException {
    Damaged(String fault) {
      super(fault);
    }
  }

  static MemorySegment json(Object value) {
    return MemorySegment.ofArray(JsonOutput.MAPPER.writeValueAsBytes(value));
  }

  static long fileBytes(List<MemorySegment> frames) {
    return frames.stream().mapToLong(frame -> OVERHEAD_BYTES + frame.byteSize()).sum();
  }

  static void write(List<MemorySegment> frames, OutputStream file) throws IOException {
    var out = new DataOutputStream(new BufferedOutputStream(file));
    for (MemorySegment frame : frames) {
      out.writeLong(frame.byteSize());
      out.writeLong(~frame.byteSize());
      var checked = new CheckedOutputStream(out, new CRC32C());
      IOUtils.copyLarge(new MemoryStream(frame), checked, pieceFor(frame));
      out.writeInt((int) checked.getChecksum().getValue());
    }
    out.flush();
  }

  private static byte[] pieceFor(MemorySegment frame) {
    return new byte[Math.clamp(frame.byteSize(), 1, PIECE_BYTES)];
  }

  /** Reads a file's frames in order. */
  static final class Reader implements Closeable {
    private final DataInputStream in;
    private long leftBytes;

    Reader(Path file) throws IOException {
      leftBytes = Files.size(file);
      in = new DataInputStream(new BufferedInputStream(new FileInputStream(file.toFile())));
    }

    boolean hasNext() {
      return leftBytes > 0;
    }

    <T> T json(Class<T> type) throws IOException {
      try {
        return JsonOutput.MAPPER.readValue(bytes(), type);
      } catch (JacksonException _) {
        throw new Damaged("a frame is no " + type.getSimpleName());
      }
    }

    byte[] bytes() throws IOException {
      var bytes = new byte[Math.toIntExact(length())];
      fill(MemorySegment.ofArray(bytes));
      return bytes;
    }

    /** Reads a frame of just this memory's size. */
    void into(MemorySegment memory) throws IOException {
      if (length() != memory.byteSize()) {
        throw new Damaged("a frame has the wrong length");
      }
      fill(memory);
    }

    private long length() throws IOException {
      long length = leftBytes < OVERHEAD_BYTES ? -1 : in.readLong();
      if (length < 0 || length > leftBytes - OVERHEAD_BYTES || in.readLong() != ~length) {
        throw new Damaged("it is cut short or overwritten");
      }
      leftBytes -= OVERHEAD_BYTES + length;
      return length;
    }

    private void fill(MemorySegment memory) throws IOException {
      var checked = new CheckedInputStream(in, new CRC32C());
      byte[] piece = pieceFor(memory);
      for (long at = 0; at < memory.byteSize(); at += piece.length) {
        int count = (int) Math.min(piece.length, memory.byteSize() - at);
        IOUtils.readFully(checked, piece, 0, count);
        MemorySegment.copy(piece, 0, memory, ValueLayout.JAVA_BYTE, at, count);
      }
      if (in.readInt() != (int) checked.getChecksum().getValue()) {
        throw new Damaged("a checksum is wrong");
      }
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
