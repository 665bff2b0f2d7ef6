package io.clserve.shared.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;

/** Names made from content. */
public final class Hashes {
  private static final long PIECE_BYTES = 1 << 30;

  private Hashes() {}

  /**
   * The SHA-256 of the texts, each with its length, in hexadecimal. Program ids depend on this
   * exact form.
   */
  public static String of(List<String> texts) {
    MessageDigest digest = sha256();
    for (String text : texts) {
      byte[] bytes = text.getBytes(UTF_8);
      digest.update(ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
      digest.update(bytes);
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  /** The SHA-256 of memory of any size, in hexadecimal. */
  public static String of(MemorySegment memory) {
    MessageDigest digest = sha256();
    for (long at = 0; at < memory.byteSize(); at += PIECE_BYTES) {
      digest.update(
          memory.asSlice(at, Math.min(PIECE_BYTES, memory.byteSize() - at)).asByteBuffer());
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
