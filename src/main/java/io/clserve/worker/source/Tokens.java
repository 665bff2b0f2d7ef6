package io.clserve.worker.source;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Splits OpenCL C into lines and tokens. */
final class Tokens {
  private static final String QUOTED = "\"(?:[^\"\\\\\\n]|\\\\.)*+\"|'(?:[^'\\\\\\n]|\\\\.)*+'";
  private static final Pattern COMMENT =
      Pattern.compile("//[^\\n]*+|(?s:/\\*.*?\\*/)|(" + QUOTED + ")");
  private static final Pattern CONTINUATION = Pattern.compile("\\\\[ \\t]*+\\n");
  private static final Pattern NAME = Pattern.compile("[\\p{L}_$][\\p{L}\\w$]*+");
  private static final Pattern TOKEN =
      Pattern.compile(
          NAME + "|\\.?\\d[\\w.]*+|" + QUOTED + "|##|&&|\\|\\||<<|>>|[<>=!]=|\\.\\.\\.|\\S");

  private Tokens() {}

  /** The lines as the preprocessor sees them: continued ones are joined, and comments are gone. */
  static List<String> lines(String text) {
    String joined = CONTINUATION.matcher(text.replaceAll("\\r\\n?", "\n")).replaceAll("");
    return COMMENT
        .matcher(joined)
        .replaceAll(found -> found.group(1) == null ? " " : "$1")
        .lines()
        .toList();
  }

  static Stream<String> in(String line) {
    return TOKEN.matcher(line).results().map(MatchResult::group);
  }

  static boolean isName(String token) {
    return NAME.matcher(token).matches();
  }
}
