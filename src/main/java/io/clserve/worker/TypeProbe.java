package io.clserve.worker;

import static java.util.stream.Collectors.joining;

import io.clserve.model.DType;
import io.clserve.model.ElementType;
import io.clserve.model.ImageKind;
import io.clserve.model.KernelInfo;
import io.clserve.model.Parameter;
import io.clserve.opencl.ClException;
import io.clserve.opencl.CommandQueue;
import io.clserve.opencl.Context;
import io.clserve.opencl.Kernel;
import io.clserve.opencl.Program;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Resolves typedefs, enums and the sizes of structs. Drivers give only a type's spelling, so the
 * compiler itself is asked, by a kernel appended to the source.
 */
final class TypeProbe {
  private static final String KERNEL = "clserve_type_probe";
  private static final Pattern WORD = Pattern.compile("[A-Za-z_]\\w*");

  private record Candidate(String spelling, ElementType type, String condition) {}

  private record Question(String type, boolean image) {}

  private final Context context;
  private final CommandQueue queue;
  private final String source;
  private final String options;
  private final Map<Question, ElementType> answers = new HashMap<>();

  TypeProbe(Context context, CommandQueue queue, String source, String options) {
    this.context = context;
    this.queue = queue;
    this.source = source;
    this.options = options;
  }

  List<KernelInfo> resolve(List<KernelInfo> kernels) {
    List<Question> questions =
        kernels.stream()
            .flatMap(kernel -> kernel.parameters().stream())
            .filter(TypeProbe::isUnknown)
            .map(TypeProbe::question)
            .distinct()
            .toList();
    ask(questions);
    return kernels.stream()
        .map(
            kernel ->
                kernel.with(
                    kernel.name(), kernel.parameters().stream().map(this::resolved).toList()))
        .toList();
  }

  private Parameter resolved(Parameter parameter) {
    ElementType answer = isUnknown(parameter) ? answers.get(question(parameter)) : null;
    if (answer == null && isUnknown(parameter) && isBareGlobal(parameter)) {
      answer = answers.get(new Question(parameter.declaredType(), true));
    }
    return answer == null ? parameter : parameter.withElement(answer);
  }

  private static boolean isUnknown(Parameter parameter) {
    return parameter.element().dtype() == null
        && !parameter.isImage()
        && !parameter.isSampler()
        && !parameter.element().name().equals("void");
  }

  /** A typedef that hides a pointer or an image. */
  private static boolean isBareGlobal(Parameter parameter) {
    return parameter.space() != Parameter.Space.PRIVATE && !parameter.declaredType().contains("*");
  }

  private static Question question(Parameter parameter) {
    String declared = parameter.declaredType();
    boolean pointee = isBareGlobal(parameter) || declared.contains("(*)");
    return new Question(
        pointee ? "__typeof__(*(" + declared + ")0)" : parameter.element().name(), false);
  }

  /** One type without a size fails the whole probe, so a failed one is asked again in halves. */
  private void ask(List<Question> questions) {
    if (questions.isEmpty()) {
      return;
    }
    try (Program program = Program.fromSource(context, source + probe(questions))) {
      try {
        program.build(options + " -w");
      } catch (ClException _) {
        retry(questions);
        return;
      }
      try (Kernel kernel = program.kernel(KERNEL)) {
        record(questions, Probe.run(context, queue, kernel, new int[2 * questions.size()]));
      }
    }
  }

  private void retry(List<Question> questions) {
    if (questions.size() > 1) {
      ask(questions.subList(0, questions.size() / 2));
      ask(questions.subList(questions.size() / 2, questions.size()));
      return;
    }
    var hidden =
        Pattern.compile("__typeof__\\(\\*\\((\\w+)\\)0\\)").matcher(questions.getFirst().type);
    if (hidden.matches()) {
      ask(List.of(new Question(hidden.group(1), true)));
    }
  }

  private void record(List<Question> questions, int[] found) {
    for (int i = 0; i < questions.size(); i++) {
      Question question = questions.get(i);
      int match = found[2 * i + 1];
      if (match > 0) {
        answers.put(question, candidates(question).get(match - 1).type);
      } else if (!question.image) {
        answers.put(
            question, ElementType.opaque(question.type, Integer.toUnsignedLong(found[2 * i])));
      }
    }
  }

  private static String probe(List<Question> questions) {
    var body = new StringBuilder();
    for (int i = 0; i < questions.size(); i++) {
      Question question = questions.get(i);
      if (!question.image) {
        body.append("clserve_out[%d] = sizeof(%s);\n".formatted(2 * i, question.type));
      }
      List<Candidate> candidates = candidates(question);
      for (int c = 0; c < candidates.size(); c++) {
        body.append(
            "#if %s\nif (__builtin_types_compatible_p(%s, %s)) clserve_out[%d] = %d;\n#endif\n"
                .formatted(
                    candidates.get(c).condition,
                    question.type,
                    candidates.get(c).spelling,
                    2 * i + 1,
                    c + 1));
      }
    }
    // The source may have made a macro of any of these words after it used them.
    String undefined =
        Stream.concat(
                questions.stream().map(Question::type),
                questions.stream().flatMap(q -> candidates(q).stream()).map(Candidate::spelling))
            .flatMap(type -> WORD.matcher(type).results())
            .map(MatchResult::group)
            .filter(word -> !word.startsWith("__"))
            .distinct()
            .map(word -> "#undef " + word + "\n")
            .collect(joining());
    return """


    #ifdef cl_khr_fp64
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #endif
    #ifdef cl_khr_fp16
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #endif
    #undef int
    %s__kernel void %s(__global int* clserve_out) {
    %s}
    """
        .formatted(undefined, KERNEL, body);
  }

  private static List<Candidate> candidates(Question question) {
    var candidates = new ArrayList<Candidate>();
    if (question.image) {
      for (ImageKind kind : ImageKind.values()) {
        candidates.add(
            new Candidate("__read_only " + kind, ElementType.named(kind.toString()), "1"));
        if (kind != ImageKind.IMAGE3D_T) {
          candidates.add(
              new Candidate("__write_only " + kind, ElementType.named(kind.toString()), "1"));
        }
      }
      return candidates;
    }
    candidates.add(new Candidate("signed char", ElementType.of(DType.INT8, 1), "1"));
    candidates.add(
        new Candidate("sampler_t", ElementType.named("sampler_t"), "defined(__IMAGE_SUPPORT__)"));
    for (ElementType type : ElementType.BUILT_IN) {
      boolean halfVector = type.dtype() == DType.FLOAT16 && type.width() > 1;
      candidates.add(
          new Candidate(
              type.name(),
              type,
              type.dtype() == DType.FLOAT64
                  ? "defined(cl_khr_fp64)"
                  : halfVector ? "defined(cl_khr_fp16)" : "1"));
    }
    return candidates;
  }
}
