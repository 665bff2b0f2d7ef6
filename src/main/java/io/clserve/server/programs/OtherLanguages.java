package io.clserve.server.programs;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Recognises programs that are not OpenCL C, so that their refusal can say so. */
final class OtherLanguages {
  static final String ADVICE = "Only OpenCL C source is taken.";

  /** By their first bytes, decoded as UTF-8. */
  private static final Map<String, String> BINARIES =
      Map.of(
          "\u0003\u0002#\u0007", "SPIR-V",
          "\u0007#\u0002\u0003", "SPIR-V",
          "BC\uFFFD\uFFFD", "LLVM bitcode",
          "\u007fELF", "a compiled binary",
          "poclbin", "a compiled binary");

  private record Sign(String language, Pattern pattern) {
    Sign(String language, String regex) {
      this(language, Pattern.compile(regex, Pattern.MULTILINE));
    }
  }

  private static final List<Sign> SIGNS =
      List.of(
          new Sign("CUDA C or HIP", "\\b(__global__|__device__|threadIdx|blockIdx)\\b"),
          new Sign("SPIR-V", "\\AAwIjB|\\bOpCapability\\b"),
          new Sign("PTX", "^\\.target sm_"),
          new Sign("Metal", "<metal_stdlib>"),
          new Sign("GLSL", "^#version \\d"),
          new Sign("HLSL", "\\[numthreads\\("),
          new Sign("WGSL", "@workgroup_size\\("));

  /** Ported code often keeps the old words, in macros and comments. */
  private static final Pattern OPENCL = Pattern.compile("\\b(__kernel|get_(global|local)_id)\\b");

  private OtherLanguages() {}

  static Optional<String> ofBinary(String text) {
    return BINARIES.keySet().stream().filter(text::startsWith).findFirst().map(BINARIES::get);
  }

  /** A guess, for a program that has failed to build. */
  static Optional<String> ofText(ProgramSource program) {
    return program.finds(OPENCL)
        ? Optional.empty()
        : SIGNS.stream()
            .filter(sign -> program.finds(sign.pattern))
            .findFirst()
            .map(Sign::language);
  }
}
