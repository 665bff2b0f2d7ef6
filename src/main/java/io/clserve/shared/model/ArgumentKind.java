package io.clserve.shared.model;

import java.util.Locale;

/** What {@code clSetKernelArg} takes for a parameter. */
public enum ArgumentKind {
  BUFFER,
  IMAGE,
  SAMPLER,
  LOCAL,
  VALUE;

  public static ArgumentKind of(Parameter parameter) {
    if (parameter.isImage()) {
      return IMAGE;
    }
    return switch (parameter.space()) {
      case GLOBAL, CONSTANT -> BUFFER;
      case LOCAL -> LOCAL;
      case PRIVATE -> parameter.isSampler() ? SAMPLER : VALUE;
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
