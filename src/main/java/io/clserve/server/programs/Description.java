package io.clserve.server.programs;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.clserve.server.devices.Device;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Member;
import io.clserve.shared.model.Parameter;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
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

  /**
   * A parameter. Its size is that of one element.
   *
   * @param members only for a struct, and empty if they could not be learned
   */
  public record Param(
      String name,
      String type,
      String declaredType,
      long size,
      String space,
      @JsonProperty("const") boolean readOnly,
      @Nullable String dtype,
      int width,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<StructMember> members) {
    static Param of(Parameter parameter) {
      ElementType element = parameter.element();
      return new Param(
          parameter.name(),
          parameter.type(),
          parameter.declaredType(),
          element.bytes(),
          parameter.space().toString(),
          parameter.readOnly(),
          Objects.toString(element.dtype(), null),
          element.width(),
          parameter.isImage() || parameter.isSampler() ? null : StructMember.of(element));
    }
  }

  /** A member of a struct. Its size is that of one element, if its shape makes it an array. */
  public record StructMember(
      String name,
      String type,
      long offset,
      long size,
      List<Long> shape,
      @Nullable String dtype,
      int width,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<StructMember> members) {
    private static @Nullable List<StructMember> of(ElementType struct) {
      return struct.isStruct() ? struct.members().stream().map(StructMember::of).toList() : null;
    }

    private static StructMember of(Member member) {
      ElementType type = member.type();
      return new StructMember(
          member.name(),
          type.name(),
          member.offset(),
          type.bytes(),
          member.shape(),
          Objects.toString(type.dtype(), null),
          type.width(),
          of(type));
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
        kernelsOf(build),
        List.of());
  }

  /** Whether it was stored by a release that listed no members, and has a struct. */
  private boolean lacksMembers() {
    return kernels.stream()
        .flatMap(kernel -> kernel.params.stream())
        .anyMatch(param -> param.dtype == null && param.size > 0 && param.members == null);
  }

  private static List<Kernel> kernelsOf(Build build) {
    return build.kernels().stream().map(Kernel::of).toList();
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
        id,
        options,
        createdAt,
        log,
        diagnostics,
        lacksMembers() ? kernelsOf(build) : kernels,
        List.copyOf(byDevice.values()));
  }
}
