package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.List;
import java.util.Map;

/**
 * A program that has been built.
 *
 * @param more the fields that have no component here
 */
public record Program(
    String id,
    String log,
    List<Diagnostic> diagnostics,
    List<Kernel> kernels,
    @JsonAnySetter Map<String, Object> more) {
  /** A kernel's signature. Its limits are in {@code more}. */
  public record Kernel(String name, List<Param> params, @JsonAnySetter Map<String, Object> more) {}

  /** A parameter, with typedefs resolved. */
  public record Param(
      String name, String type, String space, @JsonAnySetter Map<String, Object> more) {}
}
