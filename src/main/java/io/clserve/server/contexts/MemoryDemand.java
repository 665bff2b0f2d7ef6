package io.clserve.server.contexts;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.ChannelOrder;
import io.clserve.shared.model.ChannelType;
import io.clserve.shared.protocol.BatchCommand;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The most that a batch's new buffers and images take at one time, if all can be created. */
final class MemoryDemand {
  private static final int MAX_CHANNELS = 4;
  private static final int MAX_CHANNEL_BYTES = 4;

  /** Those whose release frees them, as nothing else lies in them. Doubles cannot overflow. */
  private final Map<Long, Double> releasable = new HashMap<>();

  private double heldBytes;
  private double peakBytes;

  long bytes() {
    return (long) peakBytes;
  }

  void follow(BatchCommand command) {
    switch (command) {
      case BatchCommand.NewBuffer(long id, long bytes) -> create(id, (double) bytes);
      case BatchCommand.NewImage image when image.buffer() == BatchCommand.NONE ->
          create(image.id(), (double) image.size().volume() * maxPixelBytes(image.format()));
      case BatchCommand.NewImage image -> releasable.remove(image.buffer());
      case BatchCommand.NewSubBuffer part -> releasable.remove(part.buffer());
      case BatchCommand.Release(long id) ->
          heldBytes -= requireNonNullElse(releasable.remove(id), 0.0);
      default -> {}
    }
  }

  private void create(long id, double bytes) {
    releasable.putIfAbsent(id, bytes);
    heldBytes += bytes;
    peakBytes = Math.max(peakBytes, heldBytes);
  }

  private static int maxPixelBytes(BatchCommand.ChannelFormat format) {
    int channels =
        Arrays.stream(ChannelOrder.values())
            .filter(order -> order.code() == format.order())
            .mapToInt(ChannelOrder::channels)
            .findAny()
            .orElse(MAX_CHANNELS);
    int channelBytes =
        Arrays.stream(ChannelType.values())
            .filter(type -> type.code() == format.type())
            .mapToInt(type -> type.dtype().bytes())
            .findAny()
            .orElse(MAX_CHANNEL_BYTES);
    return channels * channelBytes;
  }
}
