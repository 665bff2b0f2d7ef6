package io.clserve.server.formats;

import io.clserve.shared.model.ChannelOrder;
import io.clserve.shared.model.ChannelType;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.model.ImageKind;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Fits a value to an image parameter. */
public final class ImageMatcher {
  /** An image's format, and its pixels. */
  public record Image(ImageFormat format, Conversion pixels) {}

  private ImageMatcher() {}

  public static Image fit(
      String name, ArgumentValue value, ImageKind kind, Consumer<String> warnings) {
    value.requireSettingsAmong(name, "an image", "order", "channelType");
    Content content =
        value.content() == null ? null : TypeMatcher.typed(name, value, value.content());
    if (content instanceof Content.Picture picture) {
      if (kind != ImageKind.IMAGE2D_T && value.shape() == null) {
        throw Problem.argument(
            name,
            "is an %s, but a picture is an image2d_t. Give a 'shape' [%s, channels] to say how its pixels lie."
                .formatted(kind, String.join(", ", kind.axes())));
      }
      // One channel would be read as red, and two as red and green.
      content = asksForFewChannels(name, value) ? picture : picture.inColour();
    }
    Shape shape =
        value.shape() != null
            ? asStated(value.shape(), content)
            : content == null || content instanceof Content.Raw
                ? null
                : TypeMatcher.shapeOf(content);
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
      TypeMatcher.requireWholeElements(
          name, ElementType.of(type.dtype(), 1), raw.bytes().byteSize());
      content =
          Content.Typed.plain(
              raw.bytes(), type.dtype(), Shape.of(raw.bytes().byteSize() / type.dtype().bytes()));
    }
    if (value.content() instanceof Content.Picture file
        && content instanceof Content.Picture given
        && given.shape().count() != shape.count()) {
      TypeMatcher.requireCount(name, file.shape(), shape);
    }
    if (content != null) {
      TypeMatcher.requireCount(name, TypeMatcher.shapeOf(content), shape);
    }
    var pixels =
        new Conversion(
            name,
            new Layout(type.dtype(), gainsAlpha ? shape.withLast(4) : shape, false),
            content,
            stated);
    if (gainsAlpha) {
      pixels =
          pixels.withFourth(
              TypeMatcher.opaque(
                  name,
                  stated != null && type.dtype().isFloat() ? stated : type.dtype(),
                  type.dtype()));
    }
    return new Image(new ImageFormat(kind, order, type, shape.axes().subList(0, axes)), pixels);
  }

  /** By its order, or by a shape that has as many values as the file. */
  private static boolean asksForFewChannels(String name, ArgumentValue value) {
    Shape shape = value.shape();
    return value.setting(name, "order", ChannelOrder.RGBA).channels() < 3
        || (shape != null
            && value.content() instanceof Content.Picture picture
            && shape.count() == picture.shape().count());
  }

  /** Four channels may be stated for a picture that gets its alpha here. */
  private static Shape asStated(Shape shape, @Nullable Content content) {
    return content instanceof Content.Picture picture
            && picture.shape().last() == 3
            && shape.rank() > 1
            && shape.last() == 4
            && shape.withLast(3).count() == picture.shape().count()
        ? shape.withLast(3)
        : shape;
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
