package io.clserve.server.programs;

import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/**
 * One message of a build log.
 *
 * @param file {@code source}, {@code options}, or a header's name
 */
public record Diagnostic(String file, int line, int column, String severity, String message) {
  private static final int MAX_COUNT = 200;
  private static final String SEVERITY = "(?:fatal )?(error|warning|note)";

  /** NVIDIA puts the severity after the place, and PoCL before it. */
  private static final Pattern LINE =
      Pattern.compile(
          "(?:"
              + SEVERITY
              + ": )?([^:]{1,300}):(\\d{1,9}):(\\d{1,9})(?: <Spelling=[^>]*>+)?: (?:"
              + SEVERITY
              + ": )?(.*)");

  /** The messages of a log, errors first. */
  public static List<Diagnostic> in(String log) {
    return log.lines()
        .map(LINE::matcher)
        .filter(line -> line.matches() && (line.group(1) != null || line.group(5) != null))
        .map(
            line ->
                new Diagnostic(
                    line.group(2),
                    Integer.parseInt(line.group(3)),
                    Integer.parseInt(line.group(4)),
                    line.group(line.group(1) == null ? 5 : 1),
                    line.group(6)))
        .sorted(Comparator.comparing(diagnostic -> !diagnostic.isError()))
        .limit(MAX_COUNT)
        .toList();
  }

  boolean isError() {
    return severity.equals("error");
  }

  @Override
  public String toString() {
    return "%s:%d:%d: %s".formatted(file, line, column, message);
  }
}
