package io.clserve.programs;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.clserve.devices.Device;
import io.clserve.model.ElementType;
import io.clserve.model.KernelInfo;
import io.clserve.model.Parameter;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a caller is told of a stored program. It is part of the stored form, so fields can be added
 * but not changed.
 */
public record Description(
    String id,
    String options,
    String createdAt,
    String log,
    List<Diagnostic> diagnostics,
    List<Kernel> kernels,
    List<DeviceBuild> builds) {
  /** A kernel, with its limits on the device of the first build. */
  public record Kernel(
      String name,
      List<Param> params,
      long workGroupSize,
      long preferredWorkGroupSizeMultiple,
      @Nullable List<Long> requiredWorkGroupSize,
      long localMemoryBytes,
      long privateMemoryBytes) {
    static Kernel of(KernelInfo kernel) {
      return new Kernel(
          kernel.name(),
          kernel.parameters().stream().map(Param::of).toList(),
          kernel.workGroupSize(),
          kernel.preferredWorkGroupSizeMultiple(),
          kernel.requiredWorkGroupSize().isEmpty() ? null : kernel.requiredWorkGroupSize(),
          kernel.localMemoryBytes(),
          kernel.privateMemoryBytes());
    }
  }

  /** A parameter. Its size is that of one element. */
  public record Param(
      String name,
      String type,
      String declaredType,
      long size,
      String space,
      @JsonProperty("const") boolean readOnly,
      @Nullable String dtype,
      int width) {
    static Param of(Parameter parameter) {
      ElementType element = parameter.element();
      return new Param(
          parameter.name(),
          parameter.type(),
          parameter.declaredType(),
          element.bytes(),
          parameter.space().toString(),
          parameter.readOnly(),
          element.dtype() == null ? null : element.dtype().toString(),
          element.width());
    }
  }

  /** A device that the program was built for. */
  public record DeviceBuild(String device, String name, String driver, long binaryBytes) {}

  static Description of(Program program, Build build) {
    return new Description(
        program.id(),
        program.source().options(),
        Instant.now().toString(),
        build.log(),
        Diagnostic.in(build.log()),
        build.kernels().stream().map(Kernel::of).toList(),
        List.of());
  }

  Description builtFor(Device device, Build build) {
    var entry =
        new DeviceBuild(
            device.id(),
            device.info().name(),
            device.info().text("driver_version"),
            build.load().binary().array().length);
    var byDevice = new LinkedHashMap<String, DeviceBuild>();
    Stream.concat(builds.stream(), Stream.of(entry))
        .forEach(each -> byDevice.put(each.device, each));
    return new Description(
        id, options, createdAt, log, diagnostics, kernels, List.copyOf(byDevice.values()));
  }
}
