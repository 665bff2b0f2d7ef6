package io.clserve.formats;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.clserve.model.DType;
import io.clserve.model.Problem;
import io.clserve.model.Shape;
import io.clserve.settings.Settings;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.IndexColorModel;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.LongConsumer;
import javax.imageio.ImageIO;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;
import javax.imageio.ImageTypeSpecifier;
import javax.imageio.stream.MemoryCacheImageInputStream;
import org.springframework.stereotype.Component;

/**
 * PNG and JPEG, as the samples that the file holds: no gamma, colour profile or orientation is
 * applied.
 */
@Component
public final class Pictures {
  private static final byte[] PNG = {(byte) 0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
  private static final byte[] JPEG = {(byte) 0xff, (byte) 0xd8, (byte) 0xff};
  private static final int PNG_DEPTH_OFFSET = 24;
  private static final int PNG_COLOUR_TYPE_OFFSET = 25;
  private static final int KIB = 1024;

  private interface Reading<T> {
    T with(ImageReader reader) throws IOException;
  }

  private final long maxBytes;
  // Decoded pictures are on the heap, so together they stay within the limit for one.
  private final Semaphore heapKib;

  Pictures(Settings settings) {
    maxBytes = settings.limits().pictureBytes();
    heapKib = new Semaphore((int) (maxBytes / KIB) + 1, true);
  }

  static boolean is(MemorySegment file) {
    return Uploads.startsWith(file, PNG) || Uploads.startsWith(file, JPEG);
  }

  /** A JPEG's three bytes also start common numbers, such as -9985. So this wants a marker too. */
  static boolean isBeyondChance(MemorySegment file) {
    int marker =
        file.byteSize() > JPEG.length ? Byte.toUnsignedInt(file.get(JAVA_BYTE, JPEG.length)) : 0;
    return Uploads.startsWith(file, PNG) || (is(file) && marker >= 0xc0 && marker < 0xff);
  }

  /** Reads the header alone, and refuses a picture that would be too large. */
  Content.Picture describe(String name, MemorySegment file) {
    return read(
        name,
        file,
        reader -> {
          ColorModel colours = storedType(name, reader).getColorModel();
          boolean indexed = colours instanceof IndexColorModel;
          // The JDK presents grey of fewer than 8 bits as a palette.
          boolean grey =
              Uploads.startsWith(file, PNG) && file.get(JAVA_BYTE, PNG_COLOUR_TYPE_OFFSET) == 0;
          if (grey && file.get(JAVA_BYTE, PNG_DEPTH_OFFSET) < 8 && colours.hasAlpha()) {
            // The JDK loses the transparency.
            throw Problem.argument(
                name,
                "is a grey PNG of fewer than 8 bits with a transparent shade. Save it with 8"
                    + " bits.");
          }
          int channels =
              indexed ? (grey ? 1 : 3) + (colours.hasAlpha() ? 1 : 0) : colours.getNumComponents();
          var picture =
              new Content.Picture(
                  file,
                  colours.getComponentSize(0) > 8 ? DType.UINT16 : DType.UINT8,
                  Shape.of(reader.getHeight(0), reader.getWidth(0), channels),
                  this);
          if (bytes(picture) > maxBytes) {
            throw Problem.tooLarge(
                "The picture for %s, of shape %s,".formatted(Problem.quote(name), picture.shape()),
                maxBytes,
                "decoded bytes",
                "picture-size");
          }
          return picture;
        });
  }

  private static long bytes(Content.Picture picture) {
    return picture.shape().count() * picture.dtype().bytes();
  }

  /** The type to decode into that needs no conversion of colours. */
  private static ImageTypeSpecifier storedType(String name, ImageReader reader) throws IOException {
    var types = new ArrayList<ImageTypeSpecifier>();
    reader.getImageTypes(0).forEachRemaining(types::add);
    int space = types.getFirst().getColorModel().getColorSpace().getType();
    if (space != ColorSpace.TYPE_RGB && space != ColorSpace.TYPE_GRAY) {
      throw Problem.argument(name, "is a CMYK picture. Save it as RGB.");
    }
    // A JPEG with a colour profile offers one type in that profile's own space.
    return types.stream()
        .filter(
            type ->
                type.getColorModel().getColorSpace().getType() == ColorSpace.TYPE_RGB
                    && !type.getColorModel().getColorSpace().isCS_sRGB())
        .findFirst()
        .orElse(types.getFirst());
  }

  /** Gives each sample, row by row. Grey with alpha can be asked for as four channels. */
  void decode(String name, Content.Picture picture, LongConsumer samples)
      throws InterruptedException {
    int permits = (int) (Math.min(bytes(picture), maxBytes) / KIB);
    heapKib.acquire(permits);
    try {
      BufferedImage image =
          read(
              name,
              picture.file(),
              reader -> {
                ImageReadParam parameters = reader.getDefaultReadParam();
                parameters.setDestinationType(storedType(name, reader));
                return reader.read(0, parameters);
              });
      emit(image, (int) picture.shape().last(), samples);
    } finally {
      heapKib.release(permits);
    }
  }

  private static void emit(BufferedImage image, int channels, LongConsumer samples) {
    var pixel = new int[4];
    int bands = image.getRaster().getNumBands();
    for (int y = 0; y < image.getHeight(); y++) {
      for (int x = 0; x < image.getWidth(); x++) {
        image.getRaster().getPixel(x, y, pixel);
        if (image.getColorModel() instanceof IndexColorModel palette) {
          int index = pixel[0];
          pixel[0] = palette.getRed(index);
          pixel[1] = channels == 2 ? palette.getAlpha(index) : palette.getGreen(index);
          pixel[2] = palette.getBlue(index);
          pixel[3] = palette.getAlpha(index);
        } else if (bands == 2 && channels == 4) {
          pixel[3] = pixel[1];
          pixel[1] = pixel[0];
          pixel[2] = pixel[0];
        }
        for (int channel = 0; channel < channels; channel++) {
          samples.accept(pixel[channel]);
        }
      }
    }
  }

  private static <T> T read(String name, MemorySegment file, Reading<T> reading) {
    ImageReader reader =
        ImageIO.getImageReadersByFormatName(Uploads.startsWith(file, PNG) ? "png" : "jpeg").next();
    var damage = new ArrayList<String>();
    // The JPEG decoder paints what is missing grey, and only warns.
    reader.addIIOReadWarningListener(
        (_, warning) -> {
          if (warning.matches("(?i).*(truncated|premature|corrupt).*")
              && !warning.contains("extraneous")) {
            damage.add(warning);
          }
        });
    try (var input = new MemoryCacheImageInputStream(new MemoryStream(file))) {
      reader.setInput(input, true, true);
      T result = reading.with(reader);
      if (damage.isEmpty()) {
        return result;
      }
    } catch (Problem e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      damage.add(String.valueOf(e.getMessage()));
    } finally {
      reader.dispose();
    }
    throw Problem.argument(name, "is a picture that cannot be decoded: " + damage.getFirst() + ".");
  }
}
