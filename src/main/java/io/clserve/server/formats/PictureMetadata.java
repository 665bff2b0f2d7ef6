package io.clserve.server.formats;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.util.Locale;
import java.util.Optional;
import java.util.zip.InflaterInputStream;

/**
 * What a PNG or JPEG file says of how to show it. Damaged metadata counts as absent, as it does in
 * a viewer.
 */
record PictureMetadata(MemorySegment file, boolean isPng) {
  private static final String EXIF = "Exif\0\0";
  private static final int JPEG_APP1 = 0xe1;
  private static final int JPEG_APP2 = 0xe2;
  private static final int JPEG_START_OF_SCAN = 0xda;
  private static final int ORIENTATION_TAG = 0x0112;
  private static final int TIFF_LONG = 4;
  private static final int TIFF_ENTRY_BYTES = 12;
  private static final double SRGB_GAMMA = 2.2;
  private static final int MAX_PROFILE_BYTES = 1 << 16;

  ExifOrientation orientation() {
    try {
      return (isPng ? chunk("eXIf") : segment(JPEG_APP1, EXIF))
          .map(PictureMetadata::orientationIn)
          .orElse(ExifOrientation.UPRIGHT);
    } catch (IndexOutOfBoundsException _) {
      return ExifOrientation.UPRIGHT;
    }
  }

  /** What a viewer would apply, and decoding does not. */
  Optional<String> unapplied() {
    try {
      Optional<MemorySegment> profile = isPng ? chunk("iCCP") : segment(JPEG_APP2, "ICC_PROFILE\0");
      if (profile.isPresent()) {
        return isNamedSrgb(profile.get())
            ? Optional.empty()
            : Optional.of("a colour profile that is not named sRGB");
      }
      // The chunk holds the gamma's reciprocal, times 100,000.
      return (isPng && chunk("sRGB").isEmpty() ? chunk("gAMA") : Optional.<MemorySegment>empty())
          .map(chunk -> 100_000.0 / number(chunk, 0, 4, true))
          .filter(gamma -> Math.abs(gamma - SRGB_GAMMA) > 0.1)
          .map(gamma -> String.format(Locale.ROOT, "a gamma of %.1f", gamma));
    } catch (IndexOutOfBoundsException | IOException _) {
      return Optional.empty();
    }
  }

  private boolean isNamedSrgb(MemorySegment profile) throws IOException {
    // In a PNG, a name and a compression method come before the deflated profile.
    long start = 0;
    while (isPng && profile.get(JAVA_BYTE, start) != 0) {
      start++;
    }
    try (InputStream bytes =
        isPng
            ? new InflaterInputStream(new MemoryStream(profile.asSlice(start + 2)))
            : new MemoryStream(profile)) {
      // Its description is ASCII or UTF-16.
      return new String(bytes.readNBytes(MAX_PROFILE_BYTES), ISO_8859_1)
          .replace("\0", "")
          .contains("sRGB");
    }
  }

  private Optional<MemorySegment> chunk(String type) {
    // After the signature, each chunk has a length, a type, its data and a checksum.
    for (long at = 8, length; at + 12 <= file.byteSize(); at += 12 + length) {
      length = number(file, at, 4, true);
      if (startsWith(file.asSlice(at + 4), type)) {
        return Optional.of(file.asSlice(at + 8, length));
      }
    }
    return Optional.empty();
  }

  private Optional<MemorySegment> segment(int wanted, String label) {
    for (long at = 2; ; ) {
      long marker = number(file, at + 1, 1, true);
      long length = number(file, at + 2, 2, true);
      if (number(file, at, 1, true) != 0xff || marker == 0xff) {
        // Fill bytes, or stray ones, which decoders pass over too.
        at++;
      } else if (marker == JPEG_START_OF_SCAN) {
        return Optional.empty();
      } else if (marker == wanted && startsWith(file.asSlice(at + 4), label)) {
        return Optional.of(file.asSlice(at + 4, length - 2));
      } else {
        at += 2 + length;
      }
    }
  }

  private static ExifOrientation orientationIn(MemorySegment exif) {
    MemorySegment tiff = startsWith(exif, EXIF) ? exif.asSlice(EXIF.length()) : exif;
    boolean bigEndian = startsWith(tiff, "MM");
    long directory = number(tiff, 4, 4, bigEndian);
    for (long index = 0, count = number(tiff, directory, 2, bigEndian); index < count; index++) {
      long entry = directory + 2 + index * TIFF_ENTRY_BYTES;
      if (number(tiff, entry, 2, bigEndian) == ORIENTATION_TAG) {
        int bytes = number(tiff, entry + 2, 2, bigEndian) == TIFF_LONG ? 4 : 2;
        return ExifOrientation.of(number(tiff, entry + 8, bytes, bigEndian));
      }
    }
    return ExifOrientation.UPRIGHT;
  }

  private static boolean startsWith(MemorySegment memory, String label) {
    return Uploads.startsWith(memory, label.getBytes(ISO_8859_1));
  }

  private static long number(MemorySegment memory, long at, int bytes, boolean bigEndian) {
    long value = 0;
    for (int i = 0; i < bytes; i++) {
      value =
          value << 8
              | Byte.toUnsignedLong(memory.get(JAVA_BYTE, at + (bigEndian ? i : bytes - 1 - i)));
    }
    return value;
  }
}
