package io.clserve.server.formats;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.clserve.server.memory.Budget;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import io.clserve.shared.model.Tenant;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.IndexColorModel;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import javax.imageio.ImageIO;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;
import javax.imageio.ImageTypeSpecifier;
import javax.imageio.stream.MemoryCacheImageInputStream;
import org.apache.commons.io.function.IOFunction;
import org.springframework.stereotype.Component;

/** PNG and JPEG, turned as a viewer shows them. No gamma or colour profile is applied. */
@Component
public final class ImageDecoder {
  private static final byte[] PNG = {(byte) 0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
  private static final byte[] JPEG = {(byte) 0xff, (byte) 0xd8, (byte) 0xff};
  private static final int PNG_DEPTH_OFFSET = 24;
  private static final int PNG_COLOUR_TYPE_OFFSET = 25;

  /** Decoded pictures are on the heap, so all tenants' together stay within the limit for one. */
  private final Budget heap;

  ImageDecoder(Limits limits) {
    long bytes = limits.pictureBytes();
    heap = new Budget(bytes, bytes, limits.memoryWait(), "picture-size");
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
          int height = reader.getHeight(0);
          int width = reader.getWidth(0);
          var picture =
              new Content.Picture(
                  file,
                  colours.getComponentSize(0) > 8 ? DType.UINT16 : DType.UINT8,
                  metadata(file).orientation().swapsAxes()
                      ? Shape.of(width, height, channels)
                      : Shape.of(height, width, channels),
                  this);
          if (bytes(picture) > heap.maxBytes()) {
            throw Problem.tooLarge(
                "The picture for %s, of shape %s,".formatted(Problem.quote(name), picture.shape()),
                heap.maxBytes(),
                "decoded bytes",
                "picture-size");
          }
          return picture;
        });
  }

  private static PictureMetadata metadata(MemorySegment file) {
    return new PictureMetadata(file, Uploads.startsWith(file, PNG));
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

  /** Gives each sample, row by row. Grey can be asked for as colour. */
  void decode(String name, Content.Picture picture, LongConsumer samples, Consumer<String> warnings)
      throws InterruptedException {
    metadata(picture.file())
        .unapplied()
        .ifPresent(
            cause ->
                warnings.accept(
                    "Picture %s has %s, which was not applied: the kernel gets the stored values. Save it as sRGB to get the colours that a viewer shows."
                        .formatted(Problem.quote(name), cause)));
    try (var _ = heap.reserve(Tenant.DEFAULT, Math.min(bytes(picture), heap.maxBytes()))) {
      BufferedImage image =
          read(
              name,
              picture.file(),
              reader -> {
                ImageReadParam parameters = reader.getDefaultReadParam();
                parameters.setDestinationType(storedType(name, reader));
                return reader.read(0, parameters);
              });
      emit(image, picture, samples);
    }
  }

  private static void emit(BufferedImage image, Content.Picture picture, LongConsumer samples) {
    ExifOrientation orientation = metadata(picture.file()).orientation();
    long height = picture.shape().axis(0);
    long width = picture.shape().axis(1);
    long channels = picture.shape().last();
    var pixel = new int[4];
    int bands = image.getRaster().getNumBands();
    for (int y = 0; y < height; y++) {
      for (int x = 0; x < width; x++) {
        image
            .getRaster()
            .getPixel(
                orientation.storedX(x, y, image.getWidth()),
                orientation.storedY(x, y, image.getHeight()),
                pixel);
        if (image.getColorModel() instanceof IndexColorModel palette) {
          int index = pixel[0];
          pixel[0] = palette.getRed(index);
          pixel[1] = channels == 2 ? palette.getAlpha(index) : palette.getGreen(index);
          pixel[2] = palette.getBlue(index);
          pixel[3] = palette.getAlpha(index);
        } else if (bands <= 2 && channels > 2) {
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

  private static <T> T read(String name, MemorySegment file, IOFunction<ImageReader, T> reading) {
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
      T result = reading.apply(reader);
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
