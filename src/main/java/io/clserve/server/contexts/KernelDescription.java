package io.clserve.server.contexts;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.clserve.shared.model.ArgumentKind;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Parameter;
import io.clserve.shared.protocol.ContextReply;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that OpenCL's queries ask of a kernel, so that a client can answer them. */
public record KernelDescription(
    String name,
    String attributes,
    long workGroupSize,
    List<Long> compileWorkGroupSize,
    long localMemSize,
    long preferredWorkGroupSizeMultiple,
    long privateMemSize,
    List<Argument> args) {
  private static final int ADDRESS_GLOBAL = 0x119B;
  private static final int ADDRESS_LOCAL = 0x119C;
  private static final int ADDRESS_CONSTANT = 0x119D;
  private static final int ADDRESS_PRIVATE = 0x119E;
  private static final int ACCESS_READ_ONLY = 0x11A0;
  private static final int ACCESS_WRITE_ONLY = 0x11A1;
  private static final int ACCESS_NONE = 0x11A3;
  private static final int TYPE_CONST = 1;

  /**
   * A parameter.
   *
   * @param size null unless it is a value whose size is known
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Argument(
      String name,
      String typeName,
      int addressQualifier,
      long accessQualifier,
      long typeQualifier,
      String kind,
      @Nullable Long size) {}

  static KernelDescription of(KernelInfo kernel, ContextReply.KernelTraits traits) {
    List<ContextReply.Qualifiers> given = traits.qualifiers();
    var args = new ArrayList<Argument>();
    for (Parameter parameter : kernel.parameters()) {
      boolean known = given != null && args.size() < given.size();
      args.add(
          argument(
              parameter, known ? requireNonNull(given).get(args.size()) : qualifiers(parameter)));
    }
    List<Long> required = kernel.requiredWorkGroupSize();
    return new KernelDescription(
        kernel.name(),
        traits.attributes(),
        kernel.workGroupSize(),
        required.isEmpty() ? List.of(0L, 0L, 0L) : required,
        kernel.localMemoryBytes(),
        kernel.preferredWorkGroupSizeMultiple(),
        kernel.privateMemoryBytes(),
        args);
  }

  /** As far as the signature tells them. */
  private static ContextReply.Qualifiers qualifiers(Parameter parameter) {
    return parameter.isImage()
        ? new ContextReply.Qualifiers(
            parameter.readOnly() ? ACCESS_READ_ONLY : ACCESS_WRITE_ONLY, 0)
        : new ContextReply.Qualifiers(ACCESS_NONE, parameter.readOnly() ? TYPE_CONST : 0);
  }

  private static Argument argument(Parameter parameter, ContextReply.Qualifiers qualifiers) {
    ArgumentKind kind = ArgumentKind.of(parameter);
    long bytes = parameter.element().bytes();
    int address =
        switch (parameter.space()) {
          case GLOBAL -> ADDRESS_GLOBAL;
          case LOCAL -> ADDRESS_LOCAL;
          case CONSTANT -> ADDRESS_CONSTANT;
          case PRIVATE -> ADDRESS_PRIVATE;
        };
    return new Argument(
        parameter.name(),
        parameter.declaredType(),
        address,
        qualifiers.access(),
        qualifiers.type(),
        kind.toString(),
        kind == ArgumentKind.VALUE && bytes > 0 ? bytes : null);
  }
}
