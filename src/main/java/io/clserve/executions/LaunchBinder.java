package io.clserve.executions;

import io.clserve.devices.Device;
import io.clserve.formats.Fitting;
import io.clserve.formats.Value;
import io.clserve.model.DType;
import io.clserve.model.ImageFormat;
import io.clserve.model.ImageKind;
import io.clserve.model.KernelInfo;
import io.clserve.model.Names;
import io.clserve.model.Parameter;
import io.clserve.model.Problem;
import io.clserve.model.Sampling;
import io.clserve.programs.ProgramSource;
import io.clserve.protocol.Argument;
import io.clserve.protocol.Bytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Binds the arguments of one launch to its kernel's parameters. */
final class LaunchBinder {
  private static final List<String> ACCESSORS = List.of("f", "i", "ui");

  private final Slots slots;
  private final Device device;
  private final Consumer<String> warnings;
  private final ProgramSource source;
  private final KernelInfo kernel;
  private final String namePrefix;
  private long localBytes;
  private int constantBuffers;

  /**
   * @param namePrefix goes before a parameter's name to name a buffer that was given in place
   */
  LaunchBinder(
      Slots slots,
      Device device,
      Consumer<String> warnings,
      ProgramSource source,
      KernelInfo kernel,
      String namePrefix) {
    this.slots = slots;
    this.device = device;
    this.warnings = warnings;
    this.source = source;
    this.kernel = kernel;
    this.namePrefix = namePrefix;
  }

  List<Argument> bind(Step.Launch launch, Map<String, Value> files) throws InterruptedException {
    localBytes = kernel.localMemoryBytes();
    LaunchChecks.localMemory(null, localBytes, kernel, device);
    Map<String, Value> values = byName(launch, files);
    var arguments = new ArrayList<Argument>();
    for (Parameter parameter : kernel.parameters()) {
      Value value = values.get(parameter.name());
      if (value == null) {
        throw Problem.argument(
            parameter.name(),
            "(index %d, %s %s) of kernel '%s' is missing. Add it to 'args'."
                .formatted(arguments.size(), parameter.space(), parameter.type(), kernel.name()));
      }
      arguments.add(bind(parameter, value));
    }
    return arguments;
  }

  private Map<String, Value> byName(Step.Launch launch, Map<String, Value> files) {
    List<String> names = kernel.parameters().stream().map(Parameter::name).toList();
    var values = new LinkedHashMap<>(launch.named());
    if (launch.positional().size() > names.size()) {
      throw Problem.argument(
          Integer.toString(names.size()),
          "is one too many: %d were given, but kernel '%s' takes %d (%s)."
              .formatted(
                  launch.positional().size(), kernel.name(), names.size(), Names.list(names)));
    }
    for (int index = 0; index < launch.positional().size(); index++) {
      values.putIfAbsent(names.get(index), launch.positional().get(index));
    }
    files.forEach((name, file) -> values.merge(name, file, (given, _) -> given.with(name, file)));
    for (String name : values.keySet()) {
      if (!names.contains(name)) {
        throw Problem.argument(
            name,
            "is not a parameter of kernel '%s'. %s"
                .formatted(kernel.name(), Names.suggest(name, names)));
      }
    }
    return values;
  }

  private Argument bind(Parameter parameter, Value value) throws InterruptedException {
    if (parameter.isSampler() || parameter.isImage()) {
      requirePlainSpelling(parameter);
    }
    if (parameter.isSampler()) {
      return sampler(parameter.name(), value);
    }
    if (parameter.isImage()) {
      return image(parameter, value);
    }
    return switch (parameter.space()) {
      case PRIVATE ->
          new Argument.ByValue(
              new Bytes(
                  new Fitting(parameter.name(), value, parameter.element()).single(warnings)));
      case LOCAL -> local(parameter, value);
      case GLOBAL, CONSTANT ->
          value.isNull() ? new Argument.NullPointer() : buffer(parameter, value);
    };
  }

  /**
   * PoCL tells images and samplers by their spelling, and passes anything else as a buffer or a
   * number.
   */
  private void requirePlainSpelling(Parameter parameter) {
    if (!parameter.declaredType().equals(parameter.element().name())
        && device.platform().info().name().equals("Portable Computing Language")) {
      throw Problem.argument(
          parameter.name(),
          "is declared through the typedef %s, which PoCL cannot pass. Write %s in the kernel's signature."
              .formatted(Problem.quote(parameter.declaredType()), parameter.element().name()));
    }
  }

  private Argument buffer(Parameter parameter, Value value) {
    Slot slot = slot(parameter, value);
    slot.bindBuffer(parameter.name(), parameter.element(), value.buffer() != null, warnings);
    DType rowType = parameter.element().dtype() == null ? parameter.rowType() : null;
    if (rowType != null) {
      slot.holdsRowsOf(parameter.name(), rowType);
    }
    if (parameter.space() == Parameter.Space.CONSTANT) {
      LaunchChecks.constantMemory(parameter.name(), slot.bytes(), ++constantBuffers, device);
    }
    // No buffer can be empty, and the simulator would take its guard zone for data.
    return slot.bytes() == 0 && device.info().isSimulator()
        ? new Argument.NullPointer()
        : new Argument.Stored(slot.index);
  }

  private Slot slot(Parameter parameter, Value value) {
    String reference = value.buffer();
    String name = namePrefix + parameter.name();
    if (reference == null && slots.isDeclared(name)) {
      throw Problem.argument(
          name,
          "is given in place, but 'buffers' has one of the same name. Refer to that with"
              + " {\"buffer\": ...}, or rename it.");
    }
    Slot slot =
        reference == null
            ? slots.inline(name, value)
            : slots.referenced(parameter.name(), reference).referredToBy(value);
    slot.written |= !parameter.readOnly();
    slots.alias(name, slot);
    return slot;
  }

  private Argument image(Parameter parameter, Value value) {
    String name = parameter.name();
    ImageKind kind =
        Arrays.stream(ImageKind.values())
            .filter(each -> each.toString().equals(parameter.element().name()))
            .findFirst()
            .orElseThrow(
                () ->
                    Problem.argument(
                        name,
                        "is an %s, which is not supported. Use a buffer, or one of %s."
                            .formatted(
                                parameter.element().name(), Arrays.toString(ImageKind.values()))));
    Slot slot = slot(parameter, value);
    ImageFormat format = slot.bindImage(name, kind, warnings);
    LaunchChecks.imageSize(name, format, device);
    // The wrong function for a channel type gives undefined values, and no error.
    String function = parameter.readOnly() ? "read_image" : "write_image";
    String right = function + format.channelType().accessor();
    if (!source.mentions(right)
        && ACCESSORS.stream().anyMatch(accessor -> source.mentions(function + accessor))) {
      warnings.accept(
          "Image '%s' is %s, for which only %s is defined, and the program does not use that. Set its 'channelType' to match the kernel."
              .formatted(name, format.channelType(), right));
    }
    return new Argument.Stored(slot.index);
  }

  private Argument local(Parameter parameter, Value value) {
    String name = parameter.name();
    if (value.content() != null || value.buffer() != null || value.isNull()) {
      throw Problem.argument(
          name,
          "is a local buffer, which has a size and no data. Send {\"length\": n} or {\"bytes\":"
              + " n}.");
    }
    long bytes = new Fitting(name, value, parameter.element()).buffer(warnings).layout().bytes();
    if (bytes == 0) {
      throw Problem.argument(
          name,
          "is a local buffer of 0 bytes, which OpenCL does not allow. Give it at least one"
              + " element.");
    }
    localBytes += bytes;
    LaunchChecks.localMemory(name, localBytes, kernel, device);
    return new Argument.Local(bytes);
  }

  private static Argument sampler(String name, Value value) {
    value.requireSettingsAmong(name, "a sampler", "normalized", "addressing", "filter");
    String normalized = value.settings().getOrDefault("normalized", "false");
    if (!value.equals(new Value(null, null, null, null, null, null, false, value.settings()))
        || !normalized.matches("true|false")) {
      throw Problem.argument(
          name,
          "is a sampler. Send {} for the defaults, or {\"normalized\": false, \"addressing\":"
              + " \"clamp_to_edge\", \"filter\": \"nearest\"}.");
    }
    var sampling =
        new Sampling(
            normalized.equals("true"),
            value.setting(name, "addressing", Sampling.Addressing.CLAMP_TO_EDGE),
            value.setting(name, "filter", Sampling.Filter.NEAREST));
    if (!sampling.normalized()
        && (sampling.addressing() == Sampling.Addressing.REPEAT
            || sampling.addressing() == Sampling.Addressing.MIRRORED_REPEAT)) {
      throw Problem.argument(
          name,
          "repeats, which OpenCL defines only for normalized coordinates. Set \"normalized\":"
              + " true.");
    }
    return new Argument.Sampled(sampling);
  }
}
