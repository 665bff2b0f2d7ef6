package io.clserve.worker;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.ImageKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Expressions with which the compiler tells which built-in type a type is. */
final class TypeTests {
  private record Candidate(String spelling, ElementType type, String condition) {}

  private static final List<Candidate> VALUES = values();
  private static final List<Candidate> IMAGES = images();

  /** Defines the macros that the expressions use. */
  static final String PREAMBLE =
      """
      #ifdef cl_khr_fp64
      #pragma OPENCL EXTENSION cl_khr_fp64 : enable
      #endif
      #ifdef cl_khr_fp16
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      #endif
      """
          + macro("clserve_value", VALUES, 1)
          + macro("clserve_image", IMAGES, 1 + VALUES.size());

  private TypeTests() {}

  static String whichValue(String type) {
    return "clserve_value(" + type + ")";
  }

  static String whichImage(String type) {
    return "clserve_image(" + type + ")";
  }

  /** The type that an expression's value stands for, if any. */
  static Optional<ElementType> found(@Nullable Integer answer) {
    return answer == null || answer < 1
        ? Optional.empty()
        : candidates().skip(answer - 1).findFirst().map(Candidate::type);
  }

  /** The types as the macros write them. */
  static Stream<String> spellings() {
    return candidates().map(Candidate::spelling);
  }

  private static Stream<Candidate> candidates() {
    return Stream.concat(VALUES.stream(), IMAGES.stream());
  }

  /** A chain of conditional operators, less the links whose type the device lacks. */
  private static String macro(String name, List<Candidate> candidates, int first) {
    var links = new StringBuilder();
    var chain = new StringBuilder();
    for (int i = 0; i < candidates.size(); i++) {
      String link = "%s_%d(T)".formatted(name, i);
      links.append(
          """
          #if %s
          #define %2$s __builtin_types_compatible_p(T, %3$s) ? %4$d :
          #else
          #define %2$s
          #endif
          """
              .formatted(candidates.get(i).condition, link, candidates.get(i).spelling, first + i));
      chain.append(link).append(' ');
    }
    return links + "#define %s(T) (%s0)\n".formatted(name, chain);
  }

  private static List<Candidate> values() {
    var candidates = new ArrayList<Candidate>();
    for (ElementType type : ElementType.BUILT_IN) {
      boolean halfVector = type.dtype() == DType.FLOAT16 && type.width() > 1;
      String condition =
          type.dtype() == DType.FLOAT64
              ? "defined(cl_khr_fp64)"
              : halfVector ? "defined(cl_khr_fp16)" : "1";
      candidates.add(new Candidate(type.name(), type, condition));
    }
    candidates.add(new Candidate("signed char", ElementType.of(DType.INT8, 1), "1"));
    candidates.add(
        new Candidate("sampler_t", ElementType.named("sampler_t"), "defined(__IMAGE_SUPPORT__)"));
    return candidates;
  }

  private static List<Candidate> images() {
    var candidates = new ArrayList<Candidate>();
    for (ImageKind kind : ImageKind.values()) {
      ElementType type = ElementType.named(kind.toString());
      candidates.add(new Candidate("__read_only " + kind, type, "1"));
      if (kind != ImageKind.IMAGE3D_T) {
        candidates.add(new Candidate("__write_only " + kind, type, "1"));
      }
    }
    return candidates;
  }
}
