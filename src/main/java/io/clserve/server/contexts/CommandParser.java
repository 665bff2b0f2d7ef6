package io.clserve.server.contexts;

import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Sampling;
import io.clserve.shared.model.WorkSize;
import io.clserve.shared.protocol.BatchCommand;
import io.clserve.shared.protocol.BatchCommand.Pixels;
import io.clserve.shared.protocol.BatchCommand.Range;
import io.clserve.shared.protocol.BatchCommand.Rect;
import io.clserve.shared.protocol.BatchCommand.Triple;
import io.clserve.shared.protocol.Bytes;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes a command from its fields. What depends on the context's objects is the worker's to check.
 */
final class CommandParser {
  private static final int CL_ADDRESS_NONE = 0x1130;
  private static final int CL_FILTER_NEAREST = 0x1140;
  private static final List<Long> ACCESS_FLAGS = List.of(1L, 2L, 4L);
  private static final int MAX_PATTERN_BYTES = 128;
  private static final int COLOR_BYTES = 16;

  private final Fields fields;

  CommandParser(Fields fields) {
    this.fields = fields;
  }

  BatchCommand command() {
    String op = fields.text("op");
    BatchCommand command =
        switch (op) {
          case "buffer", "subBuffer" -> buffer(op.equals("subBuffer"));
          case "image" -> image();
          case "sampler" -> sampler();
          case "kernel" ->
              new BatchCommand.NewKernel(id(), fields.number("program"), fields.text("name"));
          case "release" -> new BatchCommand.Release(id());
          case "write", "read" -> transfer(op, range("buffer", "offset"));
          case "writeRect", "readRect" ->
              transfer(op, rect("buffer", "offset", "rowPitch", "slicePitch", region()));
          case "writeImage", "readImage" -> transfer(op, pixels());
          case "copy" ->
              new BatchCommand.Copy(range("from", "fromOffset"), range("to", "toOffset"), bytes());
          case "copyRect" -> copyRect(region());
          case "copyImage" -> copyImage(region());
          case "copyImageToBuffer", "copyBufferToImage" ->
              new BatchCommand.CopyPixels(
                  op.equals("copyBufferToImage"), pixels(), range("buffer", "offset"));
          case "fill" -> new BatchCommand.Fill(range("buffer", "offset"), bytes(), pattern());
          case "fillImage" -> new BatchCommand.FillImage(pixels(), color());
          case "launch" -> launch();
          case "marker" -> new BatchCommand.Marker();
          default ->
              throw Fields.wrong("op", "is %s, which is no command".formatted(Problem.quote(op)));
        };
    fields.requireAllTaken();
    return command;
  }

  private long id() {
    return fields.number("id");
  }

  private long bytes() {
    return fields.number("bytes");
  }

  private Triple region() {
    return fields.triple("region");
  }

  private int flags() {
    long flags = fields.number("flags", 1);
    if (!ACCESS_FLAGS.contains(flags)) {
      throw Fields.wrong("flags", "must be 1, 2 or 4");
    }
    return (int) flags;
  }

  /** Its flags are only a promise about its kernels, so a kernel may read and write any buffer. */
  private BatchCommand buffer(boolean isPart) {
    var _ = flags();
    return isPart
        ? new BatchCommand.NewSubBuffer(
            id(), fields.number("buffer"), fields.number("offset", 0), bytes())
        : new BatchCommand.NewBuffer(id(), bytes());
  }

  private BatchCommand image() {
    return new BatchCommand.NewImage(
        id(),
        flags(),
        fields.constant("type"),
        new BatchCommand.ChannelFormat(fields.constant("order"), fields.constant("channelType")),
        fields.triple("size"),
        fields.number("buffer", BatchCommand.NONE));
  }

  private BatchCommand sampler() {
    return new BatchCommand.NewSampler(
        id(),
        new Sampling(
            fields.flag("normalized"),
            fields.choice("addressing", CL_ADDRESS_NONE, List.of(Sampling.Addressing.values())),
            fields.choice("filter", CL_FILTER_NEAREST, List.of(Sampling.Filter.values()))));
  }

  private BatchCommand transfer(String op, BatchCommand.Place place) {
    return new BatchCommand.Transfer(op.startsWith("write"), bytes(), place);
  }

  private Range range(String buffer, String offset) {
    return new Range(fields.number(buffer), fields.number(offset, 0));
  }

  private Rect rect(
      String buffer, String offset, String rowPitch, String slicePitch, Triple region) {
    return new Rect(
        fields.number(buffer),
        fields.number(offset, 0),
        fields.number(rowPitch),
        fields.number(slicePitch),
        region);
  }

  private Pixels pixels() {
    return pixels("image", "origin", region());
  }

  private Pixels pixels(String image, String origin, Triple region) {
    return new Pixels(
        fields.number(image), fields.has(origin) ? fields.triple(origin) : Triple.ZERO, region);
  }

  private BatchCommand copyRect(Triple region) {
    return new BatchCommand.CopyRect(
        rect("from", "fromOffset", "fromRowPitch", "fromSlicePitch", region),
        rect("to", "toOffset", "toRowPitch", "toSlicePitch", region));
  }

  private BatchCommand copyImage(Triple region) {
    return new BatchCommand.CopyImage(
        pixels("from", "fromOrigin", region), pixels("to", "toOrigin", region));
  }

  private Bytes pattern() {
    Bytes pattern = fields.hex("pattern");
    if (Integer.bitCount(pattern.array().length) != 1
        || pattern.array().length > MAX_PATTERN_BYTES) {
      throw Fields.wrong("pattern", "must have 1, 2, 4, 8, 16, 32, 64 or 128 bytes");
    }
    return pattern;
  }

  private Bytes color() {
    Bytes color = fields.hex("color");
    if (color.array().length != COLOR_BYTES) {
      throw Fields.wrong("color", "must have 16 bytes");
    }
    return color;
  }

  private BatchCommand launch() {
    List<Long> global = fields.sizes("global");
    var size =
        new WorkSize(
            global, optionalSizes("local", global.size()), optionalSizes("offset", global.size()));
    var changed = new ArrayList<BatchCommand.Setting>();
    for (Fields argument : fields.arguments()) {
      changed.add(setting(argument));
      argument.requireAllTaken();
    }
    return new BatchCommand.Launch(fields.number("kernel"), size, changed);
  }

  private List<Long> optionalSizes(String name, int axes) {
    return fields.has(name) ? fields.sizes(name, axes) : List.of();
  }

  private static BatchCommand.Setting setting(Fields argument) {
    long index = argument.number("index");
    if (argument.has("memory")) {
      return new BatchCommand.SetMemory(index, argument.number("memory"));
    }
    if (argument.has("sampler")) {
      return new BatchCommand.SetSampler(index, argument.number("sampler"));
    }
    return argument.has("local")
        ? new BatchCommand.SetLocal(index, argument.number("local"))
        : new BatchCommand.SetValue(index, argument.hex("value"));
  }
}
