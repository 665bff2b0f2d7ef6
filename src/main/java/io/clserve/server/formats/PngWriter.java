package io.clserve.server.formats;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.awt.image.DataBuffer;
import java.awt.image.Raster;
import javax.imageio.ImageIO;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** Writes a tensor as a PNG file, straight from its memory. */
public final class PngWriter {
  private PngWriter() {}

  public static void requireWritable(String name, Layout layout) {
    Shape shape = layout.shape();
    boolean picture =
        (shape.rank() == 2 || (shape.rank() == 3 && shape.last() <= 4))
            && shape.count() > 0
            && shape.count() < Integer.MAX_VALUE;
    if (!picture || (layout.dtype() != DType.UINT8 && layout.dtype() != DType.UINT16)) {
      throw Problem.notAcceptable(
          "A PNG needs uint8 or uint16 in the shape [height, width] or [height, width, 1 to 4 channels], but output %s is %s in the shape %s."
              .formatted(Problem.quote(name), layout.dtype(), shape));
    }
  }

  public static Download write(Tensor tensor) {
    Shape shape = tensor.layout().shape();
    int width = (int) shape.axis(1);
    int channels = shape.rank() == 2 ? 1 : (int) shape.last();
    int type =
        tensor.layout().dtype() == DType.UINT8 ? DataBuffer.TYPE_BYTE : DataBuffer.TYPE_USHORT;
    var samples =
        new DataBuffer(type, (int) shape.count()) {
          @Override
          public int getElem(int bank, int index) {
            return (int) tensor.bits(index);
          }

          @Override
          public void setElem(int bank, int index, int value) {
            throw new UnsupportedOperationException();
          }
        };
    boolean alpha = channels % 2 == 0;
    var colours =
        new ComponentColorModel(
            ColorSpace.getInstance(channels < 3 ? ColorSpace.CS_GRAY : ColorSpace.CS_sRGB),
            alpha,
            false,
            alpha ? ColorModel.TRANSLUCENT : ColorModel.OPAQUE,
            type);
    var image =
        new BufferedImage(
            colours,
            Raster.createWritableRaster(
                colours.createCompatibleSampleModel(width, (int) shape.axis(0)), samples, null),
            false,
            null);
    return new Download(
        Download.UNKNOWN,
        out -> {
          try (var stream = new MemoryCacheImageOutputStream(out)) {
            ImageIO.write(image, "png", stream);
          }
        });
  }
}
