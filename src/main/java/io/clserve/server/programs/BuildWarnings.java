package io.clserve.server.programs;

import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Command;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What each execution of a program that did build is told about it. */
final class BuildWarnings {
  private static final int MAX_SHOWN = 10;
  private static final int MAX_MESSAGE_CHARS = 300;

  /** PoCL says this of each call with a wide vector, which it then inlines. */
  private static final String HARMLESS = "changes the ABI";

  private static final Pattern COMMENT_OR_STRING =
      Pattern.compile("//.*+|/\\*(?s:.*?)(?:\\*/|\\z)|\"([^\"\\n]*+)\"");
  private static final Pattern C_ONLY_CONVERSION =
      Pattern.compile(
          "%%|(%[-+#0]*+\\d*+(?:\\.\\d*+)?(?:ll|[zjtL]|\\*[.*\\dlh]{0,9})[diouxXeEfgGs])");
  private static final Pattern LOOP = Pattern.compile("\\b(for|while)\\s*\\(|\\bgoto\\b");
  private static final Pattern CONST = Pattern.compile("\\bconst\\b");

  private BuildWarnings() {}

  /** The compiler's warnings on the program's own files. */
  static List<String> ofCompiler(String log, ProgramSource program) {
    List<String> all =
        Diagnostic.in(log).stream()
            .filter(each -> each.severity().equals("warning") && !each.message().contains(HARMLESS))
            .filter(
                each ->
                    each.file().matches("source|options")
                        || program.headers().containsKey(each.file()))
            .map(each -> "The compiler warns: " + each)
            .map(text -> text.substring(0, Math.min(text.length(), MAX_MESSAGE_CHARS)))
            .distinct()
            .toList();
    return all.size() <= MAX_SHOWN
        ? all
        : Stream.concat(
                all.stream().limit(MAX_SHOWN),
                Stream.of("The compiler warns of more. POST /v1/programs gives its whole log."))
            .toList();
  }

  /** Compilers take C's {@code %zu} without a word, and PoCL 7 then drops the rest of the text. */
  static Optional<String> ofPrintf(ProgramSource program) {
    if (!program.mentions("printf")) {
      return Optional.empty();
    }
    return program
        .texts()
        .flatMap(text -> firstGroups(COMMENT_OR_STRING, text))
        .flatMap(string -> firstGroups(C_ONLY_CONVERSION, string))
        .findFirst()
        .map(
            conversion ->
                "OpenCL's printf has no %s, and some drivers print it wrongly or lose the text after it. For a size_t or a 64-bit integer, use %%lu or %%ld."
                    .formatted(Problem.quote(conversion)));
  }

  /** Mesa's CPU device was made for shaders, which must end. */
  static Optional<String> ofLoops(ProgramSource program, DeviceInfo device) {
    return device.name().startsWith("llvmpipe") && program.finds(LOOP)
        ? Optional.of(
            "llvmpipe silently ends a work-item's loops after 65,535 rounds. If this program's can"
                + " run longer, its results are wrong.")
        : Optional.empty();
  }

  private static Stream<String> firstGroups(Pattern pattern, String text) {
    return pattern.matcher(text).results().flatMap(match -> Stream.ofNullable(match.group(1)));
  }

  /**
   * A build that fails, and whose log names the program-scope variables. PoCL 3 takes them in
   * OpenCL C 2.0 though it does not have them, and refuses them in 3.0.
   */
  static Command.Compile variableProbe(Command.Compile build) {
    return new Command.Compile(
        build.defines(),
        build.source() + "\n\n_Static_assert(0, \"\");",
        build.headers(),
        build.folders(),
        "-cl-std=CL3.0 -w");
  }

  static Optional<String> ofVariables(String probeLog, ProgramSource program) {
    return Diagnostic.in(probeLog).stream()
        .filter(each -> each.message().contains("variable must reside in constant address space"))
        .filter(each -> !isConstant(each, program))
        .findFirst()
        .map(
            variable ->
                "%s:%d declares a program-scope or static variable. This version of PoCL gives each kernel its own copy, so what one writes there, the next does not see. Use a buffer, or a newer PoCL."
                    .formatted(variable.file(), variable.line()));
  }

  private static boolean isConstant(Diagnostic variable, ProgramSource program) {
    String line = program.lineOf(variable);
    String before = line.substring(0, Math.clamp(variable.column() - 1, 0, line.length()));
    String type = before.substring(Math.max(before.lastIndexOf(';'), before.lastIndexOf('{')) + 1);
    return !type.contains("*") && CONST.matcher(type).find();
  }
}
