package io.clserve.server.programs;

import static java.util.stream.Collectors.joining;

import io.clserve.server.devices.Device;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Picks the cause of a failed build from its log. */
final class BuildFailure {
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Z}\\p{Cf}\\p{Cc}&&[^ \\t]]");

  /** As the linkers of PoCL, Intel, Mesa and NVIDIA say it. */
  private static final Pattern UNDEFINED =
      Pattern.compile(
          "(?:Cannot find symbol |Symbols not found: \\[ |Unresolved external reference to \""
              + "|Unresolved extern function ')(\\w{1,200})");

  /** Intel's logs tell of each stage, and NVIDIA's of each kernel. */
  private static final Pattern PROGRESS =
      Pattern.compile(
          "|(Compilation|Linking|Device build) (started|done)|Options used by .*|remark: .*"
              + "|\\(\\): Warning: .*");

  private BuildFailure() {}

  static Problem of(String log, ProgramSource source, Device device) {
    List<Diagnostic> diagnostics = Diagnostic.in(log);
    String cause =
        diagnostics.stream()
            .filter(Diagnostic::isError)
            .findFirst()
            .map(error -> error + invisibleCause(error, source))
            .orElseGet(() -> withoutPlace(log));
    String options =
        source.options().isBlank() ? "" : " with the options " + Problem.quote(source.options());
    String language =
        OtherLanguages.ofText(source)
            .map(name -> "The source looks like %s. %s ".formatted(name, OtherLanguages.ADVICE))
            .orElse("");
    return new Problem(
            Code.BUILD_FAILED,
            "%sThe program did not build for %s%s: %s"
                .formatted(language, device.id(), options, cause))
        .with("log", log)
        .with("diagnostics", diagnostics);
  }

  static Problem ofCrash(String how, ProgramSource source, Device device) {
    String hint =
        device.info().isSimulator()
            ? "The simulator stops at a function that is defined nowhere, and it lacks most"
                + " built-in functions of OpenCL C 2.0 and 3.0."
            : "Some compilers crash on recursion, which OpenCL C does not allow.";
    return of("The compiler could not finish: %s. %s".formatted(how, hint), source, device);
  }

  private static String withoutPlace(String log) {
    Matcher undefined = UNDEFINED.matcher(log);
    if (undefined.find()) {
      return "linking failed, because %s is used but defined nowhere. Add its definition to the source."
          .formatted(Problem.quote(undefined.group(1)));
    }
    return log.lines()
        .map(String::strip)
        .filter(PROGRESS.asMatchPredicate().negate())
        .limit(2)
        .collect(joining(" "));
  }

  /** Code pasted from a web page has spaces that are none, which compilers do not point out. */
  private static String invisibleCause(Diagnostic error, ProgramSource program) {
    Matcher found = INVISIBLE.matcher(program.lineOf(error));
    return found.find()
        ? " (that line has the invisible character U+%04X; retype it)"
            .formatted(found.group().codePointAt(0))
        : "";
  }
}
