package io.clserve.formats;

import io.clserve.model.ChannelOrder;
import io.clserve.model.ChannelType;
import io.clserve.model.DType;
import io.clserve.model.ElementType;
import io.clserve.model.ImageFormat;
import io.clserve.model.ImageKind;
import io.clserve.model.Problem;
import io.clserve.model.Shape;
import java.util.function.Consumer;

/** Fits a value to an image parameter. */
public final class ImageFitting {
  /** An image's format, and its pixels. */
  public record Image(ImageFormat format, Fitted pixels) {}

  private ImageFitting() {}

  public static Image fit(String name, Value value, ImageKind kind, Consumer<String> warnings) {
    value.requireSettingsAmong(name, "an image", "order", "channelType");
    Content content = value.content() == null ? null : Fitting.typed(name, value, value.content());
    if (content instanceof Content.Picture picture
        && picture.shape().last() == 2
        && !value.settings().containsKey("order")) {
      // Grey and alpha would be read as red and green.
      content =
          new Content.Picture(
              picture.file(), picture.dtype(), picture.shape().withLast(4), picture.codec());
    }
    Shape shape =
        value.shape() != null
            ? value.shape()
            : content == null || content instanceof Content.Raw ? null : Fitting.shapeOf(content);
    int axes = kind.axes().size();
    if (shape == null
        || value.length() != null
        || value.bytes() != null
        || shape.rank() < axes
        || shape.rank() > axes + 1
        || shape.count() == 0
        || (shape.rank() > axes && shape.last() > 4)) {
      throw Problem.argument(
          name,
          "is an %s, which needs a picture, or a shape [%s, channels] with 1 to 4 channels and no empty axis, but got %s."
              .formatted(
                  kind,
                  String.join(", ", kind.axes()),
                  shape == null ? "no shape" : "the shape " + shape));
    }
    long channels = shape.rank() > axes ? shape.last() : 1;
    DType stated = value.statedType();
    ChannelType type =
        value.setting(
            name,
            "channelType",
            channelTypeOf(
                stated != null
                    ? stated
                    : content instanceof Content.Numbers ? DType.FLOAT32 : DType.UINT8));
    ChannelOrder order =
        value.setting(
            name,
            "order",
            type.isPacked()
                ? ChannelOrder.RGB
                : channels == 1
                    ? ChannelOrder.R
                    : channels == 2 ? ChannelOrder.RG : ChannelOrder.RGBA);
    if (content instanceof Content.Picture
        && order.channels() == 4
        && !order.name().endsWith("RGBA")) {
      warnings.accept(
          "Image '%s' is a picture, whose channels lie as RGBA, so the order %s swaps its colours. Leave 'order' out."
              .formatted(name, order));
    }
    int stored = type.isPacked() ? 1 : order.channels();
    boolean gainsAlpha =
        channels == 3 && stored == 4 && order != ChannelOrder.ARGB && order != ChannelOrder.ABGR;
    if (channels != stored && !gainsAlpha) {
      throw Problem.argument(
          name,
          "has %d channel(s), but %s %s stores %d for each pixel."
              .formatted(channels, order, type, stored));
    }
    if (content instanceof Content.Raw raw) {
      Fitting.requireWholeElements(name, ElementType.of(type.dtype(), 1), raw.bytes().byteSize());
      content =
          Content.Typed.plain(
              raw.bytes(), type.dtype(), Shape.of(raw.bytes().byteSize() / type.dtype().bytes()));
    }
    if (content != null) {
      Fitting.requireCount(name, Fitting.shapeOf(content), shape);
    }
    var pixels =
        new Fitted(
            name,
            new Layout(type.dtype(), gainsAlpha ? shape.withLast(4) : shape, false),
            content,
            stated);
    if (gainsAlpha) {
      pixels =
          pixels.withFourth(
              Fitting.opaque(
                  name,
                  stated != null && type.dtype().isFloat() ? stated : type.dtype(),
                  type.dtype()));
    }
    return new Image(new ImageFormat(kind, order, type, shape.axes().subList(0, axes)), pixels);
  }

  private static ChannelType channelTypeOf(DType dtype) {
    return switch (dtype) {
      case UINT8 -> ChannelType.UNORM_INT8;
      case UINT16 -> ChannelType.UNORM_INT16;
      case BOOL -> ChannelType.UNSIGNED_INT8;
      case UINT32, UINT64 -> ChannelType.UNSIGNED_INT32;
      case INT8 -> ChannelType.SIGNED_INT8;
      case INT16 -> ChannelType.SIGNED_INT16;
      case INT32, INT64 -> ChannelType.SIGNED_INT32;
      case FLOAT16 -> ChannelType.HALF_FLOAT;
      case BFLOAT16, FLOAT32, FLOAT64 -> ChannelType.FLOAT;
    };
  }
}
