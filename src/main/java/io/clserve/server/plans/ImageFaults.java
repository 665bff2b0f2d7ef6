package io.clserve.server.plans;

import io.clserve.server.programs.ProgramSource;
import io.clserve.shared.model.ChannelOrder;
import io.clserve.shared.model.ChannelType;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.model.Parameter;
import io.clserve.shared.model.Problem;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Image formats that PoCL lists, and gets wrong. */
final class ImageFaults {
  /** A use of alpha, or a read that does not pick another component at once. */
  private static final Pattern MAY_USE_ALPHA =
      Pattern.compile("\\.(w|s3)\\b|\\bread_imageu?i\\b(?![^;]{0,200}\\)\\s*\\.(x|y|xy|s0|s1)\\b)");

  private ImageFaults() {}

  static void check(
      Parameter parameter,
      ImageFormat image,
      DeviceInfo device,
      ProgramSource source,
      Consumer<String> warnings) {
    ChannelOrder order = image.order();
    if (device.isPoclBefore(7)
        && image.channelType() == ChannelType.HALF_FLOAT
        && order.channels() == 1) {
      throw Problem.argument(
          parameter.name(),
          "is a float16 image of one channel, which PoCL before version 7 reads and writes wrongly."
              + " Set its 'channelType' to FLOAT, or give it four channels.");
    }
    if (device.isPocl()
        && parameter.readOnly()
        && !image.channelType().accessor().equals("f")
        && (order == ChannelOrder.R || order == ChannelOrder.RG)
        && source.finds(MAY_USE_ALPHA)) {
      warnings.accept(
          "Image '%s' has integers and no alpha channel. PoCL reads its .w as 0, where OpenCL says 1."
              .formatted(parameter.name()));
    }
  }
}
