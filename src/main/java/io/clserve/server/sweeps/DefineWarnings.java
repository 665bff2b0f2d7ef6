package io.clserve.server.sweeps;

import io.clserve.server.programs.ProgramSource;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the varied defines that cannot change a kernel, whose variants would differ by noise. */
final class DefineWarnings {
  private static final Pattern COMMENT_OR_STRING =
      Pattern.compile("/\\*(?s:.*?)(?:\\*/|\\z)|//.*+|\"[^\"\\r\\n]*+\"");
  private static final Pattern WORD = Pattern.compile("\\w++");
  private static final Pattern DIRECTIVE =
      Pattern.compile("^[\\h\\uFEFF]*+#\\h*+(\\w++)\\h*+(.*+)", Pattern.MULTILINE);

  private final Set<String> varied;
  private final Set<String> used = new HashSet<>();
  private final Set<String> overridden = new HashSet<>();

  private DefineWarnings(Set<String> varied) {
    this.varied = varied;
  }

  /** Takes the values of each varied define, since one may name another. */
  static List<String> of(Map<String, Set<String>> varied, Collection<ProgramSource> programs) {
    if (varied.isEmpty()) {
      return List.of();
    }
    var found = new DefineWarnings(varied.keySet());
    varied.values().forEach(values -> values.forEach(found::noteUses));
    for (ProgramSource program : programs) {
      program.defines().values().forEach(found::noteUses);
      found.scan(program.source());
      program.headers().values().forEach(found::scan);
    }
    return varied.keySet().stream().flatMap(name -> found.warning(name).stream()).toList();
  }

  private Optional<String> warning(String name) {
    if (overridden.contains(name)) {
      return Optional.of(
          "The source has its own #define %1$s, which overrides the varied value. Put it inside #ifndef %1$s."
              .formatted(name));
    }
    return used.contains(name)
        ? Optional.empty()
        : Optional.of(
            "The varied define %s occurs nowhere in the source, so its values all build the same kernel."
                .formatted(name));
  }

  private void scan(String text) {
    String code = COMMENT_OR_STRING.matcher(text.replaceAll("\\\\\\R", "")).replaceAll(" ");
    noteUses(code);
    // For each open #if, whether it or one around it depends on the variant or never holds.
    var guarded = new ArrayDeque<Boolean>();
    for (Matcher directive = DIRECTIVE.matcher(code); directive.find(); ) {
      String rest = directive.group(2).strip();
      boolean isGuarded = Boolean.TRUE.equals(guarded.peek());
      switch (directive.group(1)) {
        case "if", "ifdef", "ifndef" ->
            guarded.push(isGuarded || rest.equals("0") || words(rest).anyMatch(varied::contains));
        case "elif" -> {
          guarded.poll();
          guarded.push(isGuarded || words(rest).anyMatch(varied::contains));
        }
        case "endif" -> guarded.poll();
        case "define" ->
            words(rest).limit(isGuarded ? 0 : 1).filter(varied::contains).forEach(overridden::add);
        default -> {}
      }
    }
  }

  private void noteUses(String code) {
    words(code).filter(varied::contains).forEach(used::add);
  }

  private static Stream<String> words(String code) {
    return WORD.matcher(code).results().map(MatchResult::group);
  }
}
