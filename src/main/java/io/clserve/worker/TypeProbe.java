package io.clserve.worker;

import static java.util.stream.Collectors.joining;

import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.model.Parameter;
import io.clserve.worker.source.Declarations;
import io.clserve.worker.source.ProgramText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Resolves typedefs, enums and structs. Drivers give only a type's spelling, so the compiler itself
 * is asked. As a rule, one more build answers every question.
 */
final class TypeProbe {
  private static final Pattern WORD = Pattern.compile("[A-Za-z_]\\w*");

  /**
   * The first guess at a driver's macros. A wrong one costs a build only if a struct hangs on it.
   */
  private static final Map<String, Integer> USUAL_MACROS =
      Map.of("__OPENCL_VERSION__", 120, "__OPENCL_C_VERSION__", 120, "cl_khr_fp64", 1);

  private static final Pattern VERSION_MACRO =
      Pattern.compile(
          "__OPENCL_(C_)?VERSION__|CL_VERSION_\\d_\\d|__NV_CL_C_VERSION|__clang_major__");

  /** Members are worth only so many builds that fail, and so much room in a description. */
  private static final int MAX_MEMBER_RETRIES = 6;

  private static final int MAX_MEMBERS = 8 * MemberProbe.MAX_MEMBERS;

  private final CompilerAnswers answers;
  private final List<Parameter> unknown;
  private final ProgramText text;
  private Declarations declarations;
  private int membersLeft = MAX_MEMBERS;

  private TypeProbe(CompilerAnswers answers, List<Parameter> unknown, ProgramText text) {
    this.answers = answers;
    this.unknown = unknown;
    this.text = text;
    this.declarations = new Declarations(text, USUAL_MACROS);
  }

  static List<KernelInfo> resolve(
      List<KernelInfo> kernels, CompilerAnswers answers, Supplier<ProgramText> text) {
    List<Parameter> unknown =
        kernels.stream()
            .flatMap(kernel -> kernel.parameters().stream())
            .filter(TypeProbe::isUnknown)
            .toList();
    if (unknown.isEmpty()) {
      return kernels;
    }
    var probe = new TypeProbe(answers, unknown, text.get());
    probe.askAll();
    return kernels.stream()
        .map(
            kernel ->
                kernel.with(
                    kernel.name(), kernel.parameters().stream().map(probe::resolved).toList()))
        .toList();
  }

  /** Whether a parameter that is not declared as a pointer has an unknown type. */
  static boolean hasUnknownValue(List<KernelInfo> kernels) {
    return kernels.stream()
        .flatMap(kernel -> kernel.parameters().stream())
        .anyMatch(each -> isUnknown(each) && !each.declaredType().contains("*"));
  }

  private void askAll() {
    List<String> macros = text.foreignMacros();
    var basics = new ArrayList<List<String>>();
    unknown.stream()
        .map(TypeProbe::typeOf)
        .distinct()
        .forEach(type -> basics.add(List.of("sizeof(" + type + ")", TypeTests.whichValue(type))));
    basics.add(macros.stream().map(TypeProbe::valueOfMacro).toList());

    if (!ask(Stream.concat(basics.stream(), memberQuestions(unknown).stream()).toList())) {
      askInHalves(basics, Integer.MAX_VALUE);
    }
    askInHalves(
        unknown.stream()
            .filter(each -> isBareGlobal(each) && size(each) == null)
            .map(each -> List.of(TypeTests.whichImage(each.declaredType())))
            .distinct()
            .toList(),
        Integer.MAX_VALUE);

    var predefined = new HashMap<String, Integer>();
    for (String macro : macros) {
      Integer value = answers.of(valueOfMacro(macro));
      if (value != null && value != 0) {
        predefined.put(macro, value);
      }
    }
    if (!macros.isEmpty()) {
      declarations = new Declarations(text, predefined);
    }
    askInHalves(
        memberQuestions(unknown.stream().filter(each -> size(each) != null).toList()),
        MAX_MEMBER_RETRIES);
  }

  private List<List<String>> memberQuestions(List<Parameter> parameters) {
    var types = new HashSet<String>();
    return parameters.stream()
        .filter(each -> types.add(typeOf(each)))
        .map(each -> MemberProbe.questions(declarations, each, typeOf(each)))
        .filter(questions -> !questions.isEmpty())
        .toList();
  }

  /**
   * One type without a size fails a whole probe, so a failed one is asked again in halves.
   *
   * @return how many more may fail
   */
  private int askInHalves(List<List<String>> groups, int retries) {
    if (retries == 0 || groups.isEmpty() || ask(groups)) {
      return retries;
    }
    int half = groups.size() / 2;
    return half == 0
        ? retries - 1
        : askInHalves(
            groups.subList(half, groups.size()), askInHalves(groups.subList(0, half), retries - 1));
  }

  private boolean ask(List<List<String>> groups) {
    // The source may have made a macro of any word after it used it. The driver's macros must stay
    // for members, since PoCL's rename those that are called as a built-in function is.
    Stream<String> members =
        words(groups.stream().flatMap(List::stream).filter(each -> !each.contains("#")))
            .filter(declarations::isMacro);
    Stream<String> types =
        words(Stream.concat(unknown.stream().map(TypeProbe::typeOf), TypeTests.spellings()));
    String undefined =
        Stream.concat(types, members)
            .distinct()
            .map(word -> "#undef " + word + "\n")
            .collect(joining());
    return answers.ask(undefined + TypeTests.PREAMBLE, groups.stream().flatMap(List::stream));
  }

  private static Stream<String> words(Stream<String> texts) {
    return texts
        .flatMap(text -> WORD.matcher(text).results())
        .map(MatchResult::group)
        .filter(word -> !word.startsWith("__"));
  }

  private static String valueOfMacro(String name) {
    return "\n#ifdef %s\n%s\n#else\n0\n#endif\n"
        .formatted(name, VERSION_MACRO.matcher(name).matches() ? name : "1");
  }

  private Parameter resolved(Parameter parameter) {
    if (!isUnknown(parameter)) {
      return parameter;
    }
    return TypeTests.found(answers.of(TypeTests.whichValue(typeOf(parameter))))
        .or(() -> TypeTests.found(answers.of(TypeTests.whichImage(parameter.declaredType()))))
        .or(() -> Optional.ofNullable(size(parameter)).map(bytes -> struct(parameter, bytes)))
        .map(parameter::withElement)
        .orElse(parameter);
  }

  private ElementType struct(Parameter parameter, int bytes) {
    String type = typeOf(parameter);
    var struct =
        ElementType.struct(
            type,
            Integer.toUnsignedLong(bytes),
            MemberProbe.members(declarations, parameter, type, answers));
    if (struct.memberCount() > membersLeft) {
      return ElementType.opaque(type, struct.bytes());
    }
    membersLeft -= struct.memberCount();
    return struct;
  }

  private @Nullable Integer size(Parameter parameter) {
    return answers.of("sizeof(" + typeOf(parameter) + ")");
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

  /** Its element's type, as the compiler takes it. */
  private static String typeOf(Parameter parameter) {
    String declared = parameter.declaredType();
    return isBareGlobal(parameter) || declared.contains("(*)")
        ? "__typeof__(*(" + declared + ")0)"
        : parameter.element().name();
  }
}
