package io.clserve.server.plans;

import io.clserve.server.devices.Device;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.TypeMatcher;
import io.clserve.server.programs.ProgramSource;
import io.clserve.shared.expressions.Closure;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.model.ImageKind;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Parameter;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Sampling;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** Binds the arguments of one launch to its kernel's parameters. */
final class LaunchBinder {
  private static final List<String> ACCESSORS = List.of("f", "i", "ui");

  private final BufferTable table;
  private final Device device;
  private final Consumer<String> warnings;
  private final LongConsumer structBytes;
  private final ProgramSource source;
  private final KernelInfo kernel;
  private final String namePrefix;
  private final StepScope scope;
  private long localBytes;
  private int constantBuffers;

  /**
   * @param structBytes is told the size of each struct by value
   * @param namePrefix goes before a parameter's name to name a buffer that was given in place
   */
  LaunchBinder(
      BufferTable table,
      Device device,
      Consumer<String> warnings,
      LongConsumer structBytes,
      ProgramSource source,
      KernelInfo kernel,
      String namePrefix,
      StepScope scope) {
    this.table = table;
    this.device = device;
    this.warnings = warnings;
    this.structBytes = structBytes;
    this.source = source;
    this.kernel = kernel;
    this.namePrefix = namePrefix;
    this.scope = scope;
  }

  List<Argument> bind(Map<String, ArgumentValue> values) throws InterruptedException {
    localBytes = kernel.localMemoryBytes();
    LaunchChecks.localMemory(null, localBytes, kernel, device);

    var arguments = new ArrayList<Argument>();
    for (Parameter parameter : kernel.parameters()) {
      ArgumentValue value = values.get(parameter.name());
      if (value == null) {
        throw Problem.argument(
            parameter.name(),
            "(index %d, %s %s) of kernel '%s' is missing. Add it to 'args'."
                .formatted(arguments.size(), parameter.space(), parameter.type(), kernel.name()));
      }
      arguments.add(bind(parameter, value));
    }
    long freeBytes = device.info().number("local_mem_size") - localBytes;
    arguments.replaceAll(
        argument ->
            argument instanceof Argument.ComputedLocal(String name, Closure count, long unit, _)
                ? new Argument.ComputedLocal(name, count, unit, freeBytes)
                : argument);
    return arguments;
  }

  static Map<String, ArgumentValue> byName(
      KernelInfo kernel, Step.Launch launch, Map<String, ArgumentValue> files) {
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

  private Argument bind(Parameter parameter, ArgumentValue value) throws InterruptedException {
    if (parameter.isSampler() || parameter.isImage()) {
      requirePlainSpelling(parameter);
    }
    if (parameter.isSampler()) {
      return sampler(parameter.name(), value);
    }
    if (parameter.isImage()) {
      return image(parameter, scope.sized(parameter.name(), value));
    }
    return switch (parameter.space()) {
      case PRIVATE -> byValue(parameter, value);
      case LOCAL -> local(parameter, value);
      case GLOBAL, CONSTANT ->
          value.isNull() ? new Argument.NullPointer() : buffer(parameter, value);
    };
  }

  private Argument byValue(Parameter parameter, ArgumentValue value) throws InterruptedException {
    if (device.platform().info().isRusticl() && parameter.element().isUnalignedAt(0)) {
      warnings.accept(
          "Argument '%s' is a packed struct by value, whose unaligned members rusticl may read from the wrong bytes. Pass it in a buffer."
              .formatted(parameter.name()));
    }
    Argument argument = scope.scalar(parameter.name(), value, parameter.element(), warnings);
    if (parameter.element().isStruct()) {
      structBytes.accept(parameter.element().bytes());
    }
    return argument;
  }

  /**
   * PoCL tells images and samplers by their spelling, and passes anything else as a buffer or a
   * number.
   */
  private void requirePlainSpelling(Parameter parameter) {
    if (!parameter.declaredType().equals(parameter.element().name()) && device.info().isPocl()) {
      throw Problem.argument(
          parameter.name(),
          "is declared through the typedef %s, which PoCL cannot pass. Write %s in the kernel's signature."
              .formatted(Problem.quote(parameter.declaredType()), parameter.element().name()));
    }
  }

  private Argument buffer(Parameter parameter, ArgumentValue given) {
    String name = parameter.name();
    boolean isView = given.isView();
    if (isView
        && (given.shape() != null
            || given.bytes() != null
            || given.expressions().containsKey("shape")
            || given.expressions().containsKey("bytes"))) {
      throw Problem.argument(
          name, "is a view, which has an 'offset' and a 'length', and no other size.");
    }
    ArgumentValue value = isView ? given.withSizes(null, null, null) : scope.sized(name, given);
    BoundBuffer bound = bufferFor(parameter, value);
    bound.bindBuffer(parameter.name(), parameter.element(), value.buffer() != null, warnings);
    DType rowType = parameter.element().dtype() == null ? parameter.rowType() : null;
    if (rowType != null) {
      bound.holdsRowsOf(parameter.name(), rowType);
    }
    if (parameter.space() == Parameter.Space.CONSTANT) {
      LaunchChecks.constantMemory(name, isView ? 0 : bound.bytes(), ++constantBuffers, device);
      bound.constantParameter = isView ? bound.constantParameter : name;
    }
    if (isView) {
      long elementBytes = DataSizes.elementBytes(parameter.element(), bound.layout());
      return new Argument.Viewed(
          new View(
              bound.index,
              name,
              bound.name,
              elementBytes,
              scope.size(name, given, "offset", null),
              scope.size(name, given, "length", given.length())));
    }
    // No buffer can be empty, and the simulator would take its guard zone for data.
    return bound.bytes() == 0 && device.info().isSimulator() && !scope.names().isSwapped(bound.name)
        ? new Argument.NullPointer()
        : new Argument.Stored(bound.index);
  }

  private BoundBuffer bufferFor(Parameter parameter, ArgumentValue value) {
    String reference = value.buffer();
    String name = namePrefix + parameter.name();
    if (reference == null && table.isDeclared(name)) {
      throw Problem.argument(
          name,
          "is given in place, but 'buffers' has one of the same name. Refer to that with"
              + " {\"buffer\": ...}, or rename it.");
    }
    BoundBuffer bound =
        reference == null
            ? table.inline(name, value)
            : table.referenced(parameter.name(), reference).referredToBy(value);
    bound.written |= !parameter.readOnly();
    table.alias(name, bound);
    return bound;
  }

  private Argument image(Parameter parameter, ArgumentValue value) {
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
    BoundBuffer bound = bufferFor(parameter, value);
    ImageFormat format = bound.bindImage(name, kind, warnings);
    LaunchChecks.imageSize(name, format, device);
    ImageFaults.check(parameter, format, device.info(), source, warnings);
    // The wrong function for a channel type gives undefined values, and no error.
    String function = parameter.readOnly() ? "read_image" : "write_image";
    String right = function + format.channelType().accessor();
    if (!source.mentions(right)
        && ACCESSORS.stream().anyMatch(accessor -> source.mentions(function + accessor))) {
      warnings.accept(
          "Image '%s' is %s, for which only %s is defined, and the program does not use that. Set its 'channelType' to match the kernel."
              .formatted(name, format.channelType(), right));
    }
    return new Argument.Stored(bound.index);
  }

  private Argument local(Parameter parameter, ArgumentValue value) {
    String name = parameter.name();
    value.requireNoStructs(name);
    if (value.content() != null || value.buffer() != null || value.isNull()) {
      throw Problem.argument(
          name,
          "is a local buffer, which has a size and no data. Send {\"length\": n} or {\"bytes\":"
              + " n}.");
    }
    for (String field : List.of("length", "bytes")) {
      Closure count = scope.size(name, value, field, null);
      long unit = field.equals("bytes") ? 1 : parameter.element().bytes();
      if (count != null
          && !count.isConstant()
          && unit > 0
          && value.expressions().size() == 1
          && value.length() == null
          && value.bytes() == null
          && value.shape() == null) {
        return new Argument.ComputedLocal(name, count, unit, 0);
      }
    }
    long bytes =
        new TypeMatcher(name, scope.sized(name, value), parameter.element())
            .buffer(warnings)
            .layout()
            .bytes();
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

  private static Argument sampler(String name, ArgumentValue value) {
    value.requireNoStructs(name);
    value.requireSettingsAmong(name, "a sampler", "normalized", "addressing", "filter");
    String normalized = value.settings().getOrDefault("normalized", "false");
    if (!value.equals(
            new ArgumentValue(null, null, null, null, null, null, false, value.settings()))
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
